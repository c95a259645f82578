import type { RowStatus } from '../protocol/inbox.ts'
import type { EntryOf } from '../protocol/journal.ts'
import type { TurnOutcome } from '../protocol/state.ts'
import { answerOpenCalls } from './calls.ts'
import { type Change, inputOf, putMessage, updateInput } from './change.ts'
import { deliver, leaveQueue, placeInQueue } from './queue.ts'
import { BEFORE_ANY_SCHEDULE, rowsInLine } from './rows.ts'
import { returnPendingSteers } from './steers.ts'

const ENDINGS: Record<TurnOutcome, { status: RowStatus; why: string }> = {
  completed: { status: 'completed', why: 'the turn ended' },
  cancelled: { status: 'cancelled', why: 'the turn was stopped' },
  failed: { status: 'failed', why: 'the turn failed' },
  crashed: { status: 'failed', why: 'Tiller ended during the turn' },
  vetoed: { status: 'failed', why: 'a hook refused the prompt' },
}

export function startTurn(change: Change, { generation, inputID }: EntryOf<'turn.started'>): void {
  leaveQueue(change.state, inputID)
  updateInput(change, inputID, { status: 'running', reason: undefined })
  change.state.turn = { generation, inputID, startedAt: change.time, applied: false }
}

export function applyRow(change: Change, { id, expanded }: EntryOf<'input.applied'>): void {
  const { state } = change
  const input = inputOf(state, id)
  deliver(change, input, input.kind === 'shell' || input.kind === 'command' ? input.kind : 'prompt', expanded)
  state.turn &&= { ...state.turn, applied: true }
}

export function endTurn(change: Change, { outcome, error }: EntryOf<'turn.ended'>): void {
  const { state, time } = change
  if (!state.turn) return
  const { generation, inputID, applied } = state.turn
  const { status, why } = ENDINGS[outcome]
  state.turn = undefined
  state.lastTurn = { generation, inputID, outcome, error }

  answerOpenCalls(change)
  // A row that was cut off before it entered history is in neither place, unless it goes back.
  if (!applied && (outcome === 'cancelled' || outcome === 'crashed')) {
    returnPendingSteers(change, why)
    updateInput(change, inputID, { status: 'paused', reason: `returned: ${why}` })
    placeInQueue(state, inputID, 0)
  } else {
    updateInput(change, inputID, { status, reason: outcome === 'completed' ? undefined : (error ?? why) })
    returnPendingSteers(change, why)
  }
  if (outcome === 'completed') return
  if (outcome !== 'vetoed') {
    const rows = rowsInLine(state, outcome === 'crashed' ? BEFORE_ANY_SCHEDULE : time)
    for (const { id } of rows) updateInput(change, id, { status: 'paused', reason: why })
  }

  const level = outcome === 'cancelled' ? 'info' : outcome === 'failed' ? 'error' : 'warning'
  const text = error ?? (outcome === 'cancelled' ? 'Stopped.' : `${why}.`)
  putMessage(change, { id: `msg_${generation}`, role: 'notice', time, level, text })
}
