// The sidebar and the /queue dialog are two views of one selection, with one table of row actions.
import type { Input } from '../protocol/inbox.ts'
import { isWaiting, pendingSteers } from '../session/rows.ts'
import { bufferOf, type TextBuffer } from './composer/buffer.ts'
import { groupRows, inScreenOrder, pastRows } from './queue-rows.ts'
import { closeOverlay, say, type Tui } from './tui.ts'

export interface QueueView {
  type: 'queue'
  place: 'dialog' | 'sidebar'
  history: boolean
  /** By id, so that a row which starts meanwhile does not shift the selection onto another. */
  selectedID?: string
  editing?: RowEdit
}

export interface RowEdit {
  id: string
  /** The row's text when the edit began. */
  original: string
  field: TextBuffer
}

export const unsavedEdit = ({ editing }: QueueView): string | undefined =>
  editing && editing.field.text !== editing.original ? editing.field.text : undefined

export function listedRows(tui: Tui, { history, place }: QueueView): Input[] {
  const { state } = tui.view.getState()
  if (history) return pastRows(state)
  return [...(place === 'dialog' ? pendingSteers(state) : []), ...inScreenOrder(groupRows(state))]
}

/** The first row, once the selected one has left the list. */
export const selectedIndex = (rows: Input[], { selectedID }: QueueView): number =>
  Math.max(
    0,
    rows.findIndex(({ id }) => id === selectedID),
  )

export function changeQueueView(tui: Tui, fields: Partial<QueueView>): void {
  const { overlay } = tui.ui.getState()
  if (overlay?.type === 'queue') tui.ui.setState({ overlay: { ...overlay, ...fields } })
}

export function openQueue(tui: Tui, place: QueueView['place']): void {
  const view: QueueView = { type: 'queue', place, history: false }
  const [first] = listedRows(tui, view)
  if (place === 'sidebar' && !first) say(tui, 'The queue is empty.')
  else tui.ui.setState({ overlay: { ...view, selectedID: first?.id } })
}

/** The editor opens before the hold is confirmed, so that the next keys are text and not row actions. */
export async function startEditing(tui: Tui, { id, text }: Input): Promise<void> {
  changeQueueView(tui, { editing: { id, original: text, field: bufferOf(text) } })
  await tui.runtime.send('queue.hold', { id, held: true })
}

/** Lets go of the row that is being edited. The edit goes into the composer's history. */
export async function discardEdit(tui: Tui): Promise<void> {
  const { overlay } = tui.ui.getState()
  if (overlay?.type !== 'queue' || !overlay.editing) return
  tui.composer.remember(unsavedEdit(overlay) ?? '')
  changeQueueView(tui, { editing: undefined })
  await tui.runtime.send('queue.hold', { id: overlay.editing.id, held: false })
}

export async function saveEdit(tui: Tui, id: string, text: string): Promise<void> {
  const row = tui.view.getState().state.inputs.get(id)
  if (row && isWaiting(row)) {
    await tui.runtime.send('queue.edit', { id, text })
    return changeQueueView(tui, { editing: undefined })
  }
  closeOverlay(tui)
  tui.composer.receive(text)
  say(tui, 'That row has left the queue, so your edit is in the composer.', 'warning')
}
