import type { Input, Receipt } from '../protocol/inbox.ts'
import type { EntryOf } from '../protocol/journal.ts'
import { type Change, inputOf, updateInput } from './change.ts'
import { addInput, deliver, placeInQueue, remove } from './queue.ts'

export function putReceipt({ state, touched }: Change, receipt: Receipt, fingerprint: string, inputID?: string): void {
  state.receipts.set(receipt.clientID, { receipt, fingerprint, inputID })
  touched?.receipts.set(receipt.clientID, receipt)
}

function settleReceipt(change: Change, input: Input, fields: Partial<Receipt>): void {
  const known = change.state.receipts.get(input.steering?.clientID ?? '')
  if (known) putReceipt(change, { ...known.receipt, ...fields }, known.fingerprint, input.id)
}

export function acceptSteer(
  change: Change,
  { inputID, draft, steering, fingerprint }: EntryOf<'steer.accepted'>,
): void {
  const { state, time } = change
  if (draft) addInput(change, draft, false)
  const from = inputOf(state, inputID).status === 'paused' ? 'paused' : 'queued'
  updateInput(change, inputID, { status: 'pending', steering: { ...steering, at: time, from } })
  remove(state.queue, inputID)
  state.pending.push(inputID)
  const { generation, clientID } = steering
  putReceipt(change, { sessionID: state.info.id, generation, clientID, status: 'accepted' }, fingerprint, inputID)
}

export function withdrawSteer(change: Change, inputID: string): void {
  const { state } = change
  const input = inputOf(state, inputID)
  settleReceipt(change, input, { status: 'rejected', reason: 'withdrawn' })
  remove(state.pending, inputID)
  updateInput(change, inputID, {
    status: input.isRow ? (input.steering?.from ?? 'queued') : 'withdrawn',
    steering: undefined,
  })
  state.queue = state.places.filter((id) => !state.pending.includes(id))
}

export function applyPendingSteers(change: Change): void {
  for (const id of change.state.pending.splice(0)) {
    const input = updateInput(change, id, { status: 'steered', reason: undefined })
    remove(change.state.places, id)
    settleReceipt(change, input, { status: 'applied', messageID: deliver(change, input, 'steer') })
  }
}

/** The turn ended under them: they go to the front of the queue, in order and paused. */
export function returnPendingSteers(change: Change, reason: string): void {
  const { state } = change
  for (const [position, id] of state.pending.splice(0).entries()) {
    settleReceipt(change, inputOf(state, id), { status: 'rejected', reason: 'generation_ended_before_application' })
    updateInput(change, id, { status: 'paused', isRow: true, steering: undefined, reason: `returned: ${reason}` })
    placeInQueue(state, id, position)
  }
}
