import { matchingItems, type Picker } from '../../src/store/picker.ts'
import { attempt, closeOverlay, type Tui } from '../../src/store/tui.ts'
import { closesField, editField, moveSelection, type Press } from './press.ts'

export function pressInPicker(tui: Tui, picker: Picker, press: Press): void {
  const items = matchingItems(picker)
  const index = moveSelection(press, picker.index, items.length)
  const item = items[picker.index]
  if (index !== undefined) tui.ui.setState({ overlay: { ...picker, index } })
  else if (closesField(picker.query, press)) closeOverlay(tui)
  else if (press.list !== 'list_accept') {
    const query = editField(picker.query, press)
    tui.ui.setState({ overlay: { ...picker, query, index: query.text === picker.query.text ? picker.index : 0 } })
  } else if (item) {
    closeOverlay(tui)
    attempt(tui, item.choose)
  }
}
