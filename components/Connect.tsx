import { Box, useWindowSize } from 'ink'
import type { ReactNode } from 'react'
import { useStore } from 'zustand'
import type { Keymap } from '../keymaps/keymap.ts'
import { oneLine } from '../src/common/text.ts'
import { type ListStep, matchingOptions, type Step, type Steps } from '../src/store/connect.ts'
import { TextField } from './composer/TextField.tsx'
import {
  arrows,
  atMost,
  type Cells,
  hintLines,
  pointer,
  tabulate,
  titleLine,
  windowStart,
  wrapped,
} from './parts/lines.ts'
import { inside, Panel, type Size } from './parts/Panel.tsx'
import { Rows } from './parts/Rows.tsx'
import { hang } from './text/wrap.ts'
import { glyphs, paint } from './theme.ts'

const MAX_WIDTH = 88
/** The title, the search field, the hints and the blank row above them. */
const ROWS_AROUND_LIST = 4

function listLines(step: ListStep, { width, rows }: Size): string[] {
  const options = matchingOptions(step)
  if (options.length === 0) return ['Nothing matches.']
  const start = windowStart(options.length, step.index, rows)
  const cells = options.slice(start, start + rows).map(({ label, detail = '' }, at): Cells => {
    const selected = start + at === step.index
    const name = oneLine(label, width)
    return [pointer(selected) + (selected ? paint.strong(name) : name), paint.muted(oneLine(detail, width))]
  })
  return tabulate(cells, width)
}

function titleOf(step: Step, { width, rows }: Size): string {
  const count = step.type === 'list' && step.options.length > rows / 2 ? matchingOptions(step).length : 0
  return titleLine(oneLine(step.title, width), step.type === 'list' && count > 0 && `${step.index + 1}/${count}`, width)
}

function headLines(step: Step, { width, rows }: Size): string[] {
  const { note, problem } = step
  const limit = Math.max(1, Math.floor(rows / 4))
  return [
    ...(note ? atMost(wrapped(note, width), limit, width).map((line) => paint.muted(line)) : []),
    ...(problem ? hang(`${paint.error(glyphs.failed)} `, atMost(wrapped(problem, width - 2), limit, width - 2)) : []),
    ...(step.type === 'wait' ? [] : ['']),
  ]
}

export function Connect({ steps, keymap }: { steps: Steps; keymap: Keymap }): ReactNode {
  const step = useStore(steps.store, (state) => state.step)
  const window = useWindowSize()
  if (!step) return null
  const outer = { width: Math.max(14, Math.min(MAX_WIDTH, window.columns)), rows: window.rows - 1 }
  const { width, rows } = inside(outer)
  const head = headLines(step, { width, rows })
  const room = Math.max(1, Math.min(16, rows - head.length - ROWS_AROUND_LIST))
  const hints = hintLines(
    [
      step.type === 'list' && [arrows(keymap), 'select'],
      step.type !== 'wait' && [keymap.label('list_accept'), step.type === 'list' ? 'choose' : 'continue'],
      [keymap.label('list_close'), step.escape ?? 'back'],
      [keymap.label('app_exit'), 'exit'],
    ],
    width,
  )
  return (
    <Box flexDirection="column" width={outer.width} maxHeight={outer.rows} overflowY="hidden">
      <Panel tone="accent" title={[titleOf(step, { width, rows })]} hints={hints.slice(0, 1)}>
        <Rows lines={head} />
        {step.type === 'field' && (
          <TextField buffer={step.field} prompt="> " width={width} placeholder={step.placeholder} mask={step.hidden} />
        )}
        {step.type === 'list' && step.query && (
          <TextField buffer={step.query} prompt="> " width={width} placeholder="Type to search" />
        )}
        <Rows lines={[...(step.type === 'list' ? listLines(step, { width, rows: room }) : []), '']} />
      </Panel>
    </Box>
  )
}
