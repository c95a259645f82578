import { TillerError } from '../../protocol/errors.ts'
import { MAX_LISTED_RECEIPTS } from '../../protocol/limits.ts'
import type { Selection } from '../../protocol/state.ts'
import { pauseEntries } from '../../session/rows.ts'
import type { OpenSession } from '../open-session.ts'
import type { Sessions } from '../sessions.ts'
import { steerDraft, withdraw } from '../steering.ts'
import type { Handlers, NamesOf, ParsedInput } from './handlers.ts'
import { submitPrompt } from './prompt.ts'

async function select(
  session: OpenSession,
  { model, variant, mode }: ParsedInput<'session.select'>,
): Promise<Selection> {
  const info =
    model || variant
      ? (await session.environment.models.resolve(model ?? session.state.selection.model)).info
      : undefined
  if (info && variant && !info.variants.includes(variant)) {
    const choices = info.variants.join(', ') || 'none'
    throw new TillerError('invalid', `variant: ${info.ref} has no effort "${variant}" (it has: ${choices})`)
  }
  const before = session.state.selection
  // An effort that was chosen for another model goes along only if the new one has it too.
  const carried = !info || info.variants.includes(before.variant ?? '') ? before.variant : undefined
  const selection = {
    model: model ?? before.model,
    variant: variant === undefined ? carried : (variant ?? undefined),
    mode: mode ?? before.mode,
  }
  session.commit({ type: 'session.selected', selection })
  return selection
}

async function remove(sessions: Sessions, id: string): Promise<void> {
  const open = sessions.opened.get(id)
  if (open?.watchers)
    throw new TillerError('conflict', 'This session is open in a terminal. Leave it there first.', 'session_watched')
  if (open) await sessions.close(open)
  if (!open?.lazy) sessions.environment.storage.remove(id)
  for (const { info } of await sessions.list()) if (info.parentID === id) await remove(sessions, info.id)
}

export function sessionHandlers(sessions: Sessions): Handlers<NamesOf<'session'>> {
  return {
    'session.create': (options) => sessions.create(options).state.info,
    'session.list': async () => (await sessions.list()).map(({ info }) => info),
    'session.latest': () => sessions.environment.storage.latest() ?? null,
    'session.get': ({ sessionID }) => sessions.peek(sessionID).info,
    'session.messages': ({ sessionID }) => [...sessions.peek(sessionID).messages],
    'session.history': ({ sessionID }) =>
      sessions.opened.get(sessionID)?.history() ?? sessions.environment.storage.peek(sessionID).transactions,
    'session.status': () =>
      Object.fromEntries(
        [...sessions.opened].flatMap(([id, { turn, channel }]) =>
          turn
            ? [[id, { type: channel.live.activity.type === 'retry' ? 'retry' : 'busy', generation: turn.generation }]]
            : [],
        ),
      ),
    'session.rename'({ sessionID, title }) {
      const session = sessions.open(sessionID)
      session.commit({ type: 'session.renamed', title })
      return session.state.info
    },
    async 'session.delete'({ sessionID }) {
      await remove(sessions, sessionID)
      for (const feature of sessions.environment.features) await feature.sessionDeleted?.()
      return true as const
    },
    async 'session.release'({ sessionID }) {
      const session = sessions.opened.get(sessionID)
      if (!session) return true
      // A command that switches sessions is about to end its turn when its client lets go.
      if (session.turn?.input.kind === 'command' && !session.state.turn?.applied) await session.turn.finished()
      const scheduled = session.state.queue.some((id) => session.row(id).status === 'queued')
      if (session.turn || session.watchers > 0 || scheduled || session.channel.live.jobs.length > 0) return false
      await sessions.close(session)
      return true
    },
    'session.select': (input) => select(sessions.open(input.sessionID), input),
    async 'session.abort'({ sessionID }) {
      const session = sessions.open(sessionID)
      const pauses = pauseEntries(session.state, Date.now(), 'the queue was stopped')
      if (session.turn) await session.turn.cancel()
      else if (pauses.length > 0) session.commit(...pauses)
      return true as const
    },
    'session.prompt': (input) => submitPrompt(sessions.open(input.sessionID), input),
    'session.steering': ({ sessionID }) => ({
      generation: sessions.opened.get(sessionID)?.activeTurn?.generation ?? null,
      receipts: [...sessions.peek(sessionID).receipts.values()]
        .slice(-MAX_LISTED_RECEIPTS)
        .map(({ receipt }) => receipt),
    }),
    'session.steer': ({ sessionID, delivery = 'boundary', ...steer }) =>
      steerDraft(sessions.open(sessionID), { ...steer, delivery }),
    'session.withdraw': ({ sessionID, clientID }) => withdraw(sessions.open(sessionID), clientID),
  }
}
