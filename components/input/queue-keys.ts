import type { ActionIn } from '../../keymaps/bindings.ts'
import type { Input } from '../../src/protocol/inbox.ts'
import { isWaiting } from '../../src/session/rows.ts'
import { moveRow, steerRow, withdraw } from '../../src/store/queue-actions.ts'
import {
  changeQueueView,
  discardEdit,
  listedRows,
  type QueueView,
  type RowEdit,
  saveEdit,
  selectedIndex,
  startEditing,
} from '../../src/store/queue-view.ts'
import { attempt, closeOverlay, say, type Tui } from '../../src/store/tui.ts'
import { closesField, editField, moveSelection, type Press } from './press.ts'

interface RowAction {
  key: ActionIn<'queue'>
  /** The selection goes on to the next row. */
  settles?: true
  label: string
  offered(row: Input): boolean
  run(tui: Tui, row: Input): unknown
}

const has =
  (...statuses: Input['status'][]) =>
  ({ status }: Input): boolean =>
    statuses.includes(status)

const command =
  (name: 'queue.sendNow' | 'queue.pause' | 'queue.resume' | 'queue.cancel' | 'queue.retry') =>
  (tui: Tui, { id }: Input): Promise<unknown> =>
    tui.runtime.send(name, { id })

export const ROW_ACTIONS: RowAction[] = [
  {
    key: 'queue_steer',
    settles: true,
    label: 'steer now',
    offered: isWaiting,
    run: (tui, row) => steerRow(tui, row, tui.settings.delivery),
  },
  { key: 'queue_send_next', label: 'send next', offered: isWaiting, run: command('queue.sendNow') },
  { key: 'queue_edit', label: 'edit', offered: isWaiting, run: startEditing },
  { key: 'queue_move_up', label: 'move up', offered: isWaiting, run: (tui, row) => moveRow(tui, row, -1) },
  { key: 'queue_move_down', label: 'move down', offered: isWaiting, run: (tui, row) => moveRow(tui, row, 1) },
  { key: 'queue_pause', label: 'pause', offered: has('queued'), run: command('queue.pause') },
  { key: 'queue_pause', label: 'resume', offered: has('paused'), run: command('queue.resume') },
  { key: 'queue_cancel', settles: true, label: 'cancel', offered: isWaiting, run: command('queue.cancel') },
  { key: 'queue_cancel', settles: true, label: 'take back', offered: has('pending'), run: withdraw },
  {
    key: 'queue_retry',
    settles: true,
    label: 'retry',
    offered: has('failed', 'cancelled'),
    run: command('queue.retry'),
  },
]

function pressInEditor(tui: Tui, editing: RowEdit, press: Press): void {
  const { id, field } = editing
  if (closesField(field, press)) attempt(tui, () => discardEdit(tui))
  else if (press.composer === 'input_submit') attempt(tui, () => saveEdit(tui, id, field.text))
  else changeQueueView(tui, { editing: { ...editing, field: editField(field, press, tui.composer.width) } })
}

function act(tui: Tui, view: QueueView, rows: Input[], press: Press): void {
  const index = selectedIndex(rows, view)
  const row = rows[index]
  const boundary = press.composer === 'input_submit_steer_boundary'
  const steers = boundary || press.composer === 'input_submit_steer'
  const key = steers ? 'queue_steer' : press.list === 'list_accept' ? 'queue_edit' : press.queue
  const action = row && ROW_ACTIONS.find((candidate) => candidate.key === key && candidate.offered(row))
  if (!row || !action) return
  if (view.selectedID !== undefined && view.selectedID !== row.id) {
    changeQueueView(tui, { selectedID: row.id })
    say(tui, 'The row that was selected has left the queue. Nothing was changed.', 'warning')
    return
  }
  changeQueueView(tui, { selectedID: action.settles ? (rows[index + 1] ?? rows[index - 1])?.id : row.id })
  attempt(tui, async () => {
    try {
      await (boundary ? steerRow(tui, row, 'boundary') : action.run(tui, row))
    } catch (error) {
      changeQueueView(tui, { selectedID: row.id })
      throw error
    }
    if (view.place === 'sidebar' && key === 'queue_steer') closeOverlay(tui)
  })
}

export function pressInQueue(tui: Tui, view: QueueView, press: Press): void {
  const rows = listedRows(tui, view)
  const index = moveSelection(press, selectedIndex(rows, view), rows.length)
  if (view.editing) pressInEditor(tui, view.editing, press)
  else if (index !== undefined) changeQueueView(tui, { selectedID: rows[index]?.id })
  else if (press.closes || press.global === 'queue_open') closeOverlay(tui)
  else if (press.queue !== 'queue_history') act(tui, view, rows, press)
  else changeQueueView(tui, { place: 'dialog', history: !view.history, selectedID: undefined })
}
