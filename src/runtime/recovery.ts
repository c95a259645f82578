import type { Entry } from '../protocol/journal.ts'
import type { SessionInfo, SessionState } from '../protocol/state.ts'
import { BEFORE_ANY_SCHEDULE, pauseEntries } from '../session/rows.ts'

/** What settles a session that its last process left as it was. `blank` describes one whose first line was cut. */
export function recoveryOf(state: Readonly<SessionState>, blank: SessionInfo): Entry[] {
  if (state.seq === 0) return [{ type: 'session.created', info: blank }]
  if (state.turn) return [{ type: 'turn.ended', outcome: 'crashed' }]
  return pauseEntries(state, BEFORE_ANY_SCHEDULE, 'Tiller was restarted')
}
