import { Box, useWindowSize } from 'ink'
import type { ReactNode } from 'react'
import stringWidth from 'string-width'
import { useStore } from 'zustand'
import type { Keymap } from '../keymaps/keymap.ts'
import { oneLine } from '../src/common/text.ts'
import { type ListStep, matchingOptions, type Step, type Steps } from '../src/store/connect.ts'
import { TextField } from './composer/TextField.tsx'
import { arrows, atMost, hintLines, pointer, spread, windowStart, wrapped } from './panes/lines.ts'
import { inside, Panel, type Size } from './panes/Panel.tsx'
import { Rows } from './panes/Rows.tsx'
import { hang, truncate } from './text/wrap.ts'
import { glyphs, paint } from './theme.ts'

const MAX_WIDTH = 88
/** The search field, the hints and the blank row above them. */
const ROWS_AROUND_LIST = 3

function listLines(step: ListStep, { width, rows }: Size): string[] {
  const options = matchingOptions(step)
  if (options.length === 0) return ['Nothing matches.']
  const start = windowStart(options.length, step.index, rows)
  const shown = options.slice(start, start + rows).map((option) => ({ ...option, label: oneLine(option.label, width) }))
  const column = Math.max(...shown.map(({ label, detail }) => (detail ? stringWidth(label) : 0))) + 3
  return shown.map(({ label, detail = '' }, at) => {
    const selected = start + at === step.index
    const gap = detail && ' '.repeat(column - stringWidth(label))
    const text = `${selected ? paint.strong(label) : label}${gap}${paint.muted(oneLine(detail, width))}`
    return truncate(pointer(selected) + text, width)
  })
}

function headLines(step: Step, { width, rows }: Size): string[] {
  const { title, note, problem } = step
  const count = step.type === 'list' && step.options.length > rows / 2 ? matchingOptions(step).length : 0
  const place = step.type === 'list' && count > 0 ? paint.muted(`${step.index + 1}/${count}`) : ''
  const limit = Math.max(1, Math.floor(rows / 4))
  return [
    spread(paint.strong(paint.accent(oneLine(title, width))), place, width),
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
      <Panel tone="accent">
        <Rows lines={head} />
        {step.type === 'field' && (
          <TextField buffer={step.field} prompt="> " width={width} placeholder={step.placeholder} mask={step.hidden} />
        )}
        {step.type === 'list' && step.query && (
          <TextField buffer={step.query} prompt="> " width={width} placeholder="Type to search" />
        )}
        <Rows lines={[...(step.type === 'list' ? listLines(step, { width, rows: room }) : []), '', hints[0] ?? '']} />
      </Panel>
    </Box>
  )
}
