import { Box, Text } from 'ink'
import type { ReactNode } from 'react'
import { oneLine } from '../../src/common/text.ts'
import type { Menu } from '../../src/store/composer/completion.ts'
import { windowStart } from '../parts/lines.ts'
import { colors } from '../theme.ts'

const MAX_LABEL_COLUMN = 26

export function CompletionMenu({ menu, width, maxRows }: { menu: Menu; width: number; maxRows: number }): ReactNode {
  const { kind, items, index } = menu
  const first = windowStart(items.length, index, maxRows)
  const column = Math.min(Math.floor(width / 2), MAX_LABEL_COLUMN, Math.max(...items.map(({ label }) => label.length)))
  return (
    <Box flexDirection="column" paddingX={2}>
      {items.length === 0 && <Text dimColor>No earlier message matches.</Text>}
      {items.slice(first, first + maxRows).map(({ label, detail }, row) => {
        const isSelected = first + row === index
        return (
          <Text key={row} wrap={kind === 'file' ? 'truncate-middle' : 'truncate-end'}>
            <Text color={isSelected ? colors.accent : undefined} bold={isSelected}>
              {isSelected ? '› ' : '  '}
              {oneLine(label, 300).padEnd(detail ? column : 0)}
            </Text>
            {detail && <Text dimColor>{`  ${oneLine(detail, 200)}`}</Text>}
          </Text>
        )
      })}
    </Box>
  )
}
