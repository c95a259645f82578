import type { Entry } from '../protocol/journal.ts'
import type { SessionInfo, SessionState } from '../protocol/state.ts'
import { waitingRows } from '../session/rows.ts'

/** What settles a session that its last process left as it was. `blank` describes one whose first line was cut. */
export function recoveryOf(state: Readonly<SessionState>, blank: SessionInfo): Entry[] {
  if (state.seq === 0) return [{ type: 'session.created', info: blank }]
  if (state.turn) return [{ type: 'turn.ended', outcome: 'crashed' }]
  return pauseEntries(state, 'Tiller was restarted')
}

export function pauseEntries(state: Readonly<SessionState>, reason: string): Entry[] {
  const ids = waitingRows(state).flatMap(({ id, status, schedule }) => (status === 'queued' && !schedule ? [id] : []))
  return ids.length > 0 ? [{ type: 'input.paused', ids, reason }] : []
}
