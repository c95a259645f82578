import { newID, newRowID } from '../protocol/ids.ts'
import type { Entry } from '../protocol/journal.ts'
import type { Child, ChildOptions } from '../protocol/session.ts'
import { spendingOf } from '../session/history.ts'
import { textOf } from '../session/queue.ts'
import { waitingRows } from '../session/rows.ts'
import type { OpenSession } from './open-session.ts'
import { steerDraft } from './steering.ts'

/** A child is an ordinary session that runs one turn, under its parent's rules, and then closes. */
export async function spawnChild(parent: OpenSession, options: ChildOptions): Promise<Child> {
  const { title, prompt, partID, readOnly, directory = parent.directory, model } = options
  const inherited = model ? { model } : parent.state.selection
  const entries: Entry[] = [
    { type: 'session.selected', selection: { ...inherited, mode: readOnly || parent.readOnly ? 'plan' : 'build' } },
  ]
  const session = parent.sessions.create({ title, directory, parentID: parent.id, parent, entries })
  session.commit({
    type: 'input.added',
    input: { id: newRowID(session.id), messageID: newID('msg'), kind: 'prompt', text: prompt },
  })
  session.scheduler.advance()
  const { turn } = session

  const shown = { sessionID: session.id, title, partID }
  parent.channel.update({ children: [...parent.channel.live.children, shown] })
  const finish = async (): Child['done'] => {
    await turn?.finished()
    // Read before closing, which stops the turn of any follow-up that was waiting.
    const { lastTurn } = session.state
    await parent.sessions.close(session)
    const { messages, usage } = session.state
    parent.record({ ...spendingOf(session.state), cost: usage.cost })
    parent.channel.update({ children: parent.channel.live.children.filter((child) => child !== shown) })
    const last = messages.filter((message) => message.role === 'assistant').findLast(textOf)
    const undelivered = waitingRows(session.state).flatMap(({ kind, text }) => (kind === 'followup' ? [text] : []))
    return {
      outcome: lastTurn?.outcome ?? 'failed',
      error: lastTurn?.error,
      text: last ? textOf(last) : '',
      undelivered,
    }
  }

  return {
    session,
    done: finish(),
    async steer(text, delivery) {
      if (!turn || turn !== session.activeTurn) return false
      const steer = { expectedGeneration: turn.generation, clientID: newID('str'), text, delivery }
      return steerDraft(session, steer).then(
        ({ status }) => status !== 'rejected',
        () => false,
      )
    },
    stop: () => void turn?.cancel(),
  }
}
