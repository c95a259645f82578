import { oneLine } from '../common/text.ts'
import type { Input, Row } from '../protocol/inbox.ts'
import type { Entry } from '../protocol/journal.ts'
import { MAX_STEER_CHARS } from '../protocol/limits.ts'
import type { Live } from '../protocol/live.ts'
import type { SessionState } from '../protocol/state.ts'
import { callsIn } from './calls.ts'
import { inputOf } from './change.ts'

type State = Readonly<SessionState>

export const isWaiting = ({ status }: Input): boolean => status === 'queued' || status === 'paused'

export const waitingRows = (state: State): Input[] => state.queue.map((id) => inputOf(state, id))

export const pendingSteers = (state: State): Input[] => state.pending.map((id) => inputOf(state, id))

/** A `now` at which no scheduled row is due. A restart pauses as of then, so that a time that was missed still runs. */
export const BEFORE_ANY_SCHEDULE = 0

/** The rows that will run by themselves, in order: neither paused nor scheduled for later. A stop pauses just these. */
export const rowsInLine = (state: State, now: number): Input[] =>
  waitingRows(state).filter(({ status, schedule }) => status === 'queued' && (schedule?.at ?? 0) <= now)

export function pauseEntries(state: State, now: number, reason: string): Entry[] {
  const ids = rowsInLine(state, now).map(({ id }) => id)
  return ids.length > 0 ? [{ type: 'input.paused', ids, reason }] : []
}

/** In code points, as the schema of a steer counts. Each takes one or two units of `length`. */
const isTooLong = (text: string): boolean =>
  text.length > MAX_STEER_CHARS && (text.length > 2 * MAX_STEER_CHARS || [...text].length > MAX_STEER_CHARS)

/** Why this row or draft cannot be steered, in words for the user; `undefined` when it can. */
export function whyNotSteerable({ kind, text, files }: Pick<Input, 'kind' | 'text' | 'files'>): string | undefined {
  if (kind === 'command') return 'it is a slash command'
  if (kind === 'shell') return 'it is a shell command'
  if (kind === 'prompt') return 'it is not a follow-up'
  if (files?.length) return 'it has an attachment'
  if (isTooLong(text.trim())) return `it is longer than ${MAX_STEER_CHARS.toLocaleString('en')} characters`
  return undefined
}

/** What a pending steer is waiting for, in words for the user. */
export function steerWaitsFor(state: State, live: Live, steer: Input): string {
  const { activity } = live
  if (activity.type === 'busy' && activity.phase === 'compacting') return 'the summary'
  if (activity.type === 'busy' && activity.phase === 'command') return 'the command to finish'
  if (live.questions.length > 0) return 'your answer'
  const latest = state.messages.findLast((message) => message.role === 'assistant')
  const running = callsIn(latest?.parts ?? []).findLast((call) => call.startedAt && !call.result)
  if (running) return `${oneLine(running.tool, 40)} to finish`
  return steer.steering?.delivery === 'boundary' ? 'this step to end' : 'the next request'
}

export function toRow(state: State, input: Input, position = state.queue.indexOf(input.id)): Row {
  const { id, kind, status, text, messageID, files, schedule, steering, reason, time } = input
  return {
    id,
    sessionID: state.info.id,
    kind,
    status: status === 'pending' || status === 'steered' || status === 'withdrawn' ? 'cancelled' : status,
    position,
    title: oneLine(text || (files?.[0]?.filename ?? 'attachment'), 80),
    payload: {
      text,
      messageID,
      ...(files && { files: files.map(({ mime, filename }) => ({ mime, filename })) }),
      ...(schedule && { schedule }),
      ...(steering && { steeredInto: steering.generation, steeredAt: steering.at }),
    },
    ...(reason !== undefined && { error: reason }),
    time,
  }
}

/** Every row in queue order: those that have left the queue, oldest first, and then the waiting ones. */
export function allRows(state: State): Row[] {
  const gone = [...state.inputs.values()].filter((input) => input.isRow && !isWaiting(input))
  return [
    ...gone.map((input) => toRow(state, input, -1)),
    ...waitingRows(state).map((input, at) => toRow(state, input, at)),
  ]
}
