import type { ReactNode } from 'react'
import { oneLine } from '../src/common/text.ts'
import { matchingItems, type Picker as PickerState } from '../src/store/picker.ts'
import { TextField } from './composer/TextField.tsx'
import { useTui } from './parts/context.ts'
import { arrows, type Cells, hintLines, pointer, tabulate, titleLine, windowStart } from './parts/lines.ts'
import { inside, Panel, type Size } from './parts/Panel.tsx'
import { Rows } from './parts/Rows.tsx'
import { truncate } from './text/wrap.ts'
import { paint } from './theme.ts'

const MAX_ROWS = 12

export function Picker({ picker, size }: { picker: PickerState; size: Size }): ReactNode {
  const { title, verb, empty, items, query, index } = picker
  const { keymap } = useTui()
  const { width, rows } = inside(size)
  const matches = matchingItems(picker)
  const room = Math.max(1, Math.min(MAX_ROWS, rows - 3))
  const start = windowStart(matches.length, index, room)
  const list = matches.slice(start, start + room).map(({ label, detail = '', current }, at): Cells => {
    const selected = start + at === index
    const name = oneLine(label, width)
    const left = `${pointer(selected)}${selected ? paint.strong(name) : name}${current ? paint.success(' ✓') : ''}`
    return [left, paint.muted(oneLine(detail, width))]
  })
  const nothing = !items ? 'Loading…' : items.length === 0 ? empty : 'Nothing matches.'
  const found = matches.length > 0
  const hints = hintLines(
    [
      found && [arrows(keymap), 'select'],
      found && [keymap.label('list_accept'), verb],
      [keymap.label('list_close'), 'close'],
    ],
    width,
  )
  const heading = titleLine(title, found && `${index + 1}/${matches.length}`, width)
  return (
    <Panel tone="accent" title={[heading]} hints={hints.slice(0, 1)}>
      {items?.length !== 0 && (
        <TextField buffer={query} prompt="> " width={width} maxRows={1} placeholder="Type to search" />
      )}
      <Rows lines={found ? tabulate(list, width) : [truncate(nothing, width)]} />
    </Panel>
  )
}
