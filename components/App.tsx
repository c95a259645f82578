import { Box, useWindowSize } from 'ink'
import type { ReactNode } from 'react'
import { useStore } from 'zustand'
import { Activity } from './Activity.tsx'
import { Controls } from './Controls.tsx'
import { Guide } from './Guide.tsx'
import { Notices } from './Notices.tsx'
import { PendingSteers } from './PendingSteers.tsx'
import { type KeyedTui, TuiContext, useTui, useUi } from './parts/context.ts'
import { QueueSidebar, QueueSummary } from './QueueSidebar.tsx'
import { StatusLine } from './StatusLine.tsx'
import { Transcript } from './transcript/Transcript.tsx'

/** On a narrower terminal the sidebar goes above the composer. */
const BESIDE_FROM_COLUMNS = 76
/** On a shorter one, a question leaves the queue a single line, and the transcript's tail none. */
const ROOM_BESIDE_QUESTION_FROM_ROWS = 36

const clamp = (value: number, least: number, most: number): number => Math.max(least, Math.min(most, Math.floor(value)))

/** The live area. It stays shorter than the terminal, since Ink could not redraw it otherwise; its top gives way first. */
function Screen(): ReactNode {
  const { view, keymap, settings } = useTui()
  const { columns, rows } = useWindowSize()
  const closed = useUi((ui) => ui.closed)
  const covered = useUi(
    ({ overlay }) => overlay && (overlay.type !== 'queue' || overlay.place === 'dialog' || !!overlay.editing),
  )
  const asking = useUi(({ prompt, overlay }) => prompt !== undefined && !overlay)
  const queued = useStore(view, ({ state }) => state.queue.length > 0)

  const height = Math.max(1, rows - 1)
  const width = Math.max(10, columns - 2)
  const hasQueue = queued && !covered && !closed
  const cramped = asking && rows < ROOM_BESIDE_QUESTION_FROM_ROWS
  const hasSidebar = hasQueue && !cramped
  const beside = hasSidebar && columns >= BESIDE_FROM_COLUMNS
  const sidebarWidth = beside ? clamp(columns * 0.35, 36, 56) : 0
  // With the composer it takes half the screen: a terminal that narrows wraps each row, and what scrolls off stays.
  const sidebarRows = clamp(rows / 2 - 5, 4, 14)
  const tailWidth = columns - sidebarWidth
  return (
    <Box flexDirection="column" width={columns} maxHeight={height} justifyContent="flex-end" overflowY="hidden">
      <Box flexDirection="column" flexShrink={1} justifyContent="flex-end" overflowY="hidden">
        <Box flexShrink={0} alignItems="flex-end">
          <Box flexDirection="column" width={tailWidth} alignSelf="flex-start">
            <Transcript
              view={view}
              width={columns}
              tailWidth={tailWidth}
              rows={closed || covered || cramped ? 0 : asking ? 2 : Math.max(2, height - 9)}
              directory={settings.directory}
              expandKey={keymap.label('transcript_expand')}
              steerKey={keymap.label('input_submit_steer')}
            />
            <Box flexDirection="column" marginTop={1} paddingX={1}>
              {!closed && <Activity width={tailWidth - 2} />}
            </Box>
          </Box>
          {beside && (
            <Box marginTop={1}>
              <QueueSidebar width={sidebarWidth - 1} rows={sidebarRows} />
            </Box>
          )}
        </Box>
      </Box>
      {!closed && (
        <Box flexDirection="column" flexShrink={0}>
          <Box flexDirection="column" paddingX={1}>
            {!covered && <PendingSteers width={width} />}
            {hasSidebar && !beside && <QueueSidebar width={width} rows={Math.min(sidebarRows, 8)} />}
            {hasQueue && !hasSidebar && <QueueSummary width={width} />}
            <Guide width={width} />
            <Notices width={width} />
          </Box>
          <Controls width={width + 2} height={height} />
          <Box paddingX={1}>
            <StatusLine width={width} />
          </Box>
        </Box>
      )}
    </Box>
  )
}

export function App({ tui }: { tui: KeyedTui }): ReactNode {
  return (
    <TuiContext value={tui}>
      <Screen />
    </TuiContext>
  )
}
