import { Box } from 'ink'
import type { ReactNode } from 'react'
import { colors, paint } from '../theme.ts'
import { Rows } from './Rows.tsx'

export interface Size {
  width: number
  rows: number
}

/** The room in a panel for its title, its content and its hints. */
export const inside = ({ width, rows }: Size): Size => ({ width: width - 4, rows })

interface Props {
  tone: keyof typeof colors
  title: string[]
  hints: string[]
  children: ReactNode
}

/**
 * Open on the right, so that a row ends where its text does. A terminal that narrows would wrap every row of a closed
 * box, and push its top into scrollback, where it cannot be erased.
 */
export function Panel({ tone, title, hints, children }: Props): ReactNode {
  const railed = (lines: string[], cornerAt: number, corner: string): string[] =>
    lines.map((line, at) => `${paint[tone](at === cornerAt ? corner : '│ ')} ${line}`)
  const footer = hints.length > 0 ? hints : ['']
  return (
    <Box flexDirection="column" flexShrink={0}>
      <Rows lines={railed(title, 0, '╭─')} />
      <Box
        flexDirection="column"
        borderStyle="single"
        borderColor={colors[tone]}
        borderTop={false}
        borderRight={false}
        borderBottom={false}
        paddingLeft={2}
      >
        {children}
      </Box>
      <Rows lines={railed(footer, footer.length - 1, '╰─')} />
    </Box>
  )
}
