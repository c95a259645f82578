import { Box } from 'ink'
import type { ReactNode } from 'react'
import { groupRows, inScreenOrder, promotableCount, rowTitle } from '../src/store/queue-rows.ts'
import { selectedIndex } from '../src/store/queue-view.ts'
import { useSession, useTui, useUi } from './parts/context.ts'
import { hintLines } from './parts/lines.ts'
import type { Size } from './parts/Panel.tsx'
import { rowHints, scrolledLines, summaryLines, waitingSections } from './parts/queue-lines.ts'
import { Rows } from './parts/Rows.tsx'
import { truncate } from './text/wrap.ts'
import { paint } from './theme.ts'

export function QueueSidebar({ width: outerWidth, rows }: Size): ReactNode {
  const { keymap } = useTui()
  const { state, live } = useSession()
  const focus = useUi(({ overlay }) => (overlay?.type === 'queue' && overlay.place === 'sidebar' ? overlay : undefined))
  const width = outerWidth - 2
  const groups = groupRows(state)
  const sections = waitingSections(groups, live.editing)
  const all = inScreenOrder(groups)
  const selected = focus && all[selectedIndex(all, focus)]
  const promotable = state.turn ? promotableCount(groups.inLine, live.editing, state.pending.length) : 0
  const hints = selected
    ? hintLines([...rowHints(keymap, selected), [keymap.label('list_close'), 'back']], width)
    : hintLines(
        [
          promotable > 0 && [keymap.label('input_submit_steer'), `steers 1${promotable > 1 ? `-${promotable}` : ''}`],
          !state.turn && groups.paused.length > 0 && [keymap.label('input_submit'), 'resumes'],
          [keymap.label('queue_open') ?? '/queue', 'queue'],
          [keymap.label('queue_focus'), 'select'],
        ],
        width,
      ).slice(0, 1)
  const size = { width, rows: Math.max(2, rows - hints.length) }
  const lines = selected ? scrolledLines(sections, selected, size) : summaryLines(sections, size)
  return (
    <Box
      width={outerWidth}
      flexShrink={0}
      flexDirection="column"
      borderStyle={selected ? 'bold' : 'single'}
      borderDimColor={!selected}
      borderTop={false}
      borderRight={false}
      borderBottom={false}
      paddingLeft={1}
    >
      <Rows lines={[...lines, ...hints]} />
    </Box>
  )
}

/** The queue in one line, with its newest row. */
export function QueueSummary({ width }: { width: number }): ReactNode {
  const { state } = useSession()
  const newest = state.inputs.get(state.queue.at(-1) ?? '')
  const line = `${paint.strong(`Queue · ${state.queue.length}`)}${paint.muted(' · last:')} ${newest ? rowTitle(newest) : ''}`
  return <Rows lines={[truncate(line, width)]} />
}
