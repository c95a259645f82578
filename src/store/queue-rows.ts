import { oneLine, plural } from '../common/text.ts'
import type { Input } from '../protocol/inbox.ts'
import { MAX_PENDING_STEERS } from '../protocol/limits.ts'
import type { SessionState } from '../protocol/state.ts'
import { isWaiting, waitingRows, whyNotSteerable } from '../session/rows.ts'

type State = Readonly<SessionState>

/** The waiting rows as the user sees them: those that will run by themselves, and those that are out of line. */
export interface QueueGroups {
  inLine: Input[]
  paused: Input[]
  scheduled: Input[]
}

export function groupRows(state: State, now = Date.now()): QueueGroups {
  const groups: QueueGroups = { inLine: [], paused: [], scheduled: [] }
  for (const row of waitingRows(state)) {
    const later = (row.schedule?.at ?? 0) > now
    groups[row.status === 'paused' ? 'paused' : later ? 'scheduled' : 'inLine'].push(row)
  }
  return groups
}

export const inScreenOrder = ({ inLine, paused, scheduled }: QueueGroups): Input[] => [
  ...inLine,
  ...paused,
  ...scheduled,
]

/** Rows that have left the queue and steers that never were in it, latest first. */
export const pastRows = (state: State): Input[] =>
  [...state.inputs.values()]
    .filter((input) => !isWaiting(input))
    .reverse()
    .sort((a, b) => b.time.updated - a.time.updated)

/** How many rows at the front of the line one promotion would take, hooks aside. */
export function promotableCount(inLine: Input[], editing: string[], pending: number): number {
  const stop = inLine.findIndex((row) => editing.includes(row.id) || whyNotSteerable(row) !== undefined)
  return Math.min(stop < 0 ? inLine.length : stop, MAX_PENDING_STEERS - pending)
}

export const rowTitle = ({ kind, text, files }: Pick<Input, 'kind' | 'text' | 'files'>, length = 200): string =>
  (kind === 'shell' ? '!' : '') + oneLine(text || (files?.[0]?.filename ?? ''), length)

export function clockTime(time: number, now = Date.now()): string {
  const date = new Date(time)
  const clock = date.toTimeString().slice(0, 5)
  if (date.toDateString() === new Date(now).toDateString()) return clock
  return `${date.toDateString().slice(4, 10)} ${clock}`
}

/** What sets a waiting row apart from a plain follow-up. */
export function rowTags(row: Input, editing: string[]): string[] {
  return [
    editing.includes(row.id) && 'editing',
    row.reason?.startsWith('returned') && 'returned',
    row.files?.length && (row.files.length === 1 ? 'attachment' : plural(row.files.length, 'attachment')),
    row.schedule && clockTime(row.schedule.at),
    row.schedule?.cron && 'repeats',
  ].filter((tag) => typeof tag === 'string')
}
