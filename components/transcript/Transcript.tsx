import { Box, Static, Text } from 'ink'
import { memo, type ReactNode, useEffect, useLayoutEffect, useState } from 'react'
import { useStore } from 'zustand'
import type { SessionView } from '../../src/store/session-view.ts'
import { loadGrammars } from '../text/late.ts'
import { Printer } from './printer.ts'
import { welcomeRows } from './welcome.ts'

const MARGINS = 2

export interface TranscriptProps {
  view: SessionView
  /** The terminal's width, which settled output takes wherever this is placed. */
  width: number
  /** The width of the live tail, when something stands beside it. */
  tailWidth?: number
  /** The most rows that the live tail may take. */
  rows: number
  /** The project, for the welcome header. */
  directory?: string
  expandKey?: string
  steerKey?: string
}

/** Settled output, which goes to the terminal's scrollback, and the live tail. It has to stay mounted. */
export const Transcript = memo(function Transcript(props: TranscriptProps): ReactNode {
  const { view, width, tailWidth = width, rows, directory = process.cwd(), expandKey, steerKey } = props
  const current = useStore(view)
  const [printer] = useState(() => new Printer())
  const [scrollback] = useState(() => ({
    unwritten: welcomeRows(directory, steerKey, width - MARGINS),
    items: [] as string[],
    batch: 0,
  }))
  const [grammars, setGrammars] = useState(false)
  const waits = !grammars && printer.needsGrammars(current)
  useEffect(() => {
    // Plain text is better than none, so a failed load ends the wait too.
    const done = (): void => setGrammars(true)
    if (waits) loadGrammars().then(done, done)
  }, [waits])

  const layout = { width: width - MARGINS, expandKey, directory: current.state.info.directory }
  if (!waits) scrollback.unwritten = scrollback.unwritten.concat(printer.settle(current, layout))
  if (scrollback.unwritten.length > 0) {
    scrollback.items = [scrollback.unwritten.join('\n') || ' ']
    scrollback.batch++
  }
  // Rows are let go only once a commit has written them, so a repeated render loses none.
  useLayoutEffect(() => {
    scrollback.unwritten = []
  })
  const tail = waits || rows < 1 ? [] : printer.tail(current, { ...layout, width: tailWidth - MARGINS }).slice(-rows)

  return (
    <>
      {/* A new <Static> for each batch, because a lasting one would hold every row of the session. */}
      <Static key={scrollback.batch} items={scrollback.items} style={{ width }}>
        {(text) => <Text key="rows">{text}</Text>}
      </Static>
      {tail.length > 0 && (
        <Box width={tailWidth} flexShrink={0}>
          <Text wrap="truncate-end">{tail.join('\n') || ' '}</Text>
        </Box>
      )}
    </>
  )
})
