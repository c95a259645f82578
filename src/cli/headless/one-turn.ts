import { TillerError } from '../../protocol/errors.ts'
import type { Entry } from '../../protocol/journal.ts'
import type { AssistantMessage, Message, Notice, ToolPart } from '../../protocol/messages.ts'
import type { Runtime, SessionEvent } from '../../protocol/runtime.ts'
import type { TurnOutcome } from '../../protocol/state.ts'
import { callsIn } from '../../session/calls.ts'
import { textOf } from '../../session/queue.ts'

export interface Reporter {
  stepStarted?(messageID: string): void
  responded(message: AssistantMessage): void
  callSettled(call: ToolPart, message: AssistantMessage): void
  /** The response and all of its calls are done. */
  stepFinished?(message: AssistantMessage): void
  noticed(notice: Pick<Notice, 'level' | 'text'>): void
  ended(result: { outcome: TurnOutcome; text: string; error?: string }): void
}

/** Sends one prompt, reports its turn as it goes, and resolves when that has ended. */
export async function runOneTurn(
  runtime: Runtime,
  sessionID: string,
  prompt: string,
  reporter: Reporter,
): Promise<TurnOutcome> {
  let answer = ''
  let finish: (outcome: TurnOutcome) => void
  const ended = new Promise<TurnOutcome>((resolve) => {
    finish = resolve
  })

  function follow(entry: Entry, changed: Message[]): void {
    if (entry.type === 'llm.request') reporter.stepStarted?.(entry.messageID)
    if (entry.type === 'notice.added') reporter.noticed(entry)
    if (entry.type === 'turn.ended') {
      reporter.ended({ outcome: entry.outcome, text: answer, error: entry.error })
      finish(entry.outcome)
    }
    const [message] = changed
    if (message?.role !== 'assistant' || (entry.type !== 'llm.response' && entry.type !== 'tool.settled')) return
    const calls = callsIn(message.parts)
    if (entry.type === 'llm.response') {
      answer = textOf(message) || answer
      reporter.responded(message)
    } else {
      for (const call of calls) if (call.id === entry.partID) reporter.callSettled(call, message)
    }
    if (calls.every(({ result }) => result)) reporter.stepFinished?.(message)
  }

  await runtime.watch(sessionID, (event: SessionEvent) => {
    if (event.type === 'committed') for (const entry of event.transaction.entries) follow(entry, event.changes.messages)
    if (event.type === 'output') answer = event.result.text ?? answer
    if (event.type === 'live' && event.live.activity.type === 'retry') {
      const { reason, at } = event.live.activity
      reporter.noticed({
        level: 'warning',
        text: `${reason}; trying again in ${Math.max(0, Math.ceil((at - Date.now()) / 1000))} s`,
      })
    }
  })
  const name = /^\/(\S+)/.exec(prompt)?.[1]
  const isCommand =
    name !== undefined && (await runtime.send('command.list', {})).some((command) => command.name === name)
  const row = await runtime.send('session.prompt', { sessionID, text: prompt, kind: isCommand ? 'command' : 'message' })
  // Its turn could not be started, so none will end.
  if (row.status === 'paused') throw new TillerError('storage', row.error ?? 'The turn could not be started.')
  return ended
}
