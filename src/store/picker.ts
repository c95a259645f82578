import { bufferOf, type TextBuffer } from './composer/buffer.ts'
import { matches } from './search.ts'
import { closeOverlay, type Tui } from './tui.ts'

export interface PickerItem {
  label: string
  detail?: string
  /** Searched, but not shown. */
  keywords?: string
  current?: boolean
  choose(): void | Promise<void>
}

export interface Picker {
  type: 'picker'
  title: string
  /** What Enter does. */
  verb: string
  /** Shown when there is nothing to pick. */
  empty: string
  /** Absent while they load. */
  items?: PickerItem[]
  query: TextBuffer
  index: number
}

export function matchingItems({ items = [], query }: Picker): PickerItem[] {
  return items.filter(({ label, keywords = '' }) => matches(query.text, `${label} ${keywords}`))
}

/** Opens at once, so that keys typed while the items load go to the search and not to the composer. */
export async function openPicker(
  tui: Tui,
  { query = '', verb = 'choose', ...words }: { title: string; empty: string; query?: string; verb?: string },
  load: () => PickerItem[] | Promise<PickerItem[]>,
): Promise<void> {
  tui.ui.setState({ overlay: { type: 'picker', ...words, verb, query: bufferOf(query), index: 0 } })
  const stillOpen = (): Picker | undefined => {
    const { overlay } = tui.ui.getState()
    return overlay?.type === 'picker' && overlay.title === words.title ? overlay : undefined
  }
  try {
    const items = await load()
    const picker = stillOpen()
    if (!picker) return
    const current = matchingItems({ ...picker, items }).findIndex((item) => item.current)
    tui.ui.setState({ overlay: { ...picker, items, index: Math.max(0, current) } })
  } catch (error) {
    if (stillOpen()) closeOverlay(tui)
    throw error
  }
}
