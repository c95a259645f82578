import { plural } from '../common/text.ts'
import type { Delivery, Input } from '../protocol/inbox.ts'
import { pendingSteers, rowsInLine, waitingRows } from '../session/rows.ts'
import { groupRows, rowTitle } from './queue-rows.ts'
import { say, sessionOf, type Tui } from './tui.ts'

/** Steers the front of the line, and says where that stopped. */
export async function promote(tui: Tui, delivery: Delivery): Promise<void> {
  const sessionID = await sessionOf(tui)
  const { receipts, stoppedAt, reason } = await tui.runtime.send('queue.promote', { sessionID, delivery })
  const { state } = tui.view.getState()
  const steered = receipts.length > 0 ? `Steered ${plural(receipts.length, 'follow-up')}.` : 'Nothing was steered.'
  const row = stoppedAt && state.inputs.get(stoppedAt.id)
  if (row) say(tui, `${steered} Stopped at "${rowTitle(row, 30)}": ${stoppedAt.reason}.`, 'warning')
  else if (receipts.length > 0) say(tui, steered)
  else if (reason) say(tui, 'The turn is over, so the queue runs as usual.')
  else if (state.queue.length > 0) say(tui, 'Nothing is in line. Paused and scheduled rows are steered from /queue.')
  else say(tui, 'Nothing to steer. Type a message first.')
}

export async function resumeQueue(tui: Tui): Promise<void> {
  if (!waitingRows(tui.view.getState().state).some(({ status }) => status === 'paused')) return
  await tui.runtime.send('queue.resumeAll', { sessionID: await sessionOf(tui) })
}

export async function interrupt(tui: Tui): Promise<void> {
  tui.outbox.noteInterruption()
  await tui.runtime.send('session.abort', { sessionID: await sessionOf(tui) })
}

const isBusy = (tui: Tui): boolean =>
  tui.view.getState().state.turn !== undefined || tui.ui.getState().sending.length > 0

/** Whether Esc has anything to stop. Rows can be in line with no turn running while the first is being edited. */
export const canInterrupt = (tui: Tui): boolean =>
  isBusy(tui) || rowsInLine(tui.view.getState().state, Date.now()).length > 0

/** A draft returns to the composer, and a row to its place in the queue. */
export async function withdraw(tui: Tui, { steering, isRow, text }: Input): Promise<void> {
  if (!steering) return
  await tui.runtime.send('session.withdraw', { sessionID: await sessionOf(tui), clientID: steering.clientID })
  if (!isRow) tui.composer.receive(text)
  say(tui, isRow ? 'Taken back. It is in the queue again.' : 'Taken back.')
}

export async function withdrawLatest(tui: Tui): Promise<void> {
  const forSubagent = tui.ui.getState().subagentSteers.at(-1)
  const latest = pendingSteers(tui.view.getState().state).at(-1)
  if (forSubagent) {
    const { subagent, clientID } = forSubagent
    await tui.runtime.send('session.withdraw', { sessionID: subagent.sessionID, clientID })
  } else if (latest) await withdraw(tui, latest)
  else say(tui, 'No steer is pending. One that was delivered is final.')
}

export async function steerRow(tui: Tui, { id }: Input, delivery: Delivery): Promise<void> {
  const { reason, receipt } = await tui.runtime.send('queue.steer', { id, delivery })
  if (reason === 'admission_rejected') say(tui, `Not steered: a hook refused it: ${receipt?.detail}`, 'error')
  if (reason !== 'generation_not_active') return
  await tui.runtime.send('queue.sendNow', { id })
  say(tui, 'No turn was running, so it goes next.')
}

/** Swaps the row with its neighbour on screen, which need not be its neighbour in the stored queue. */
export async function moveRow(tui: Tui, row: Input, step: 1 | -1): Promise<void> {
  const { state } = tui.view.getState()
  const { inLine, paused, scheduled } = groupRows(state)
  const group = [inLine, paused, scheduled].find((rows) => rows.includes(row)) ?? []
  const neighbour = group[group.indexOf(row) + step]
  if (neighbour) await tui.runtime.send('queue.reorder', { id: row.id, position: state.queue.indexOf(neighbour.id) })
}
