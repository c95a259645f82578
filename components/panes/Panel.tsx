import { Box } from 'ink'
import type { ReactNode } from 'react'
import { colors } from '../theme.ts'

export interface Size {
  width: number
  rows: number
}

/** What is left inside a panel's border and padding. */
export const inside = ({ width, rows }: Size): Size => ({ width: width - 4, rows: rows - 2 })

export function Panel({ tone, children }: { tone: keyof typeof colors; children: ReactNode }): ReactNode {
  return (
    <Box flexDirection="column" flexShrink={0} borderStyle="round" borderColor={colors[tone]} paddingX={1}>
      {children}
    </Box>
  )
}
