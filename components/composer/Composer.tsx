import { Box, Text } from 'ink'
import { memo, type ReactNode, useLayoutEffect } from 'react'
import { useStore } from 'zustand'
import { oneLine } from '../../src/common/text.ts'
import { bufferOf } from '../../src/store/composer/buffer.ts'
import type { Composer as ComposerModel } from '../../src/store/composer/composer.ts'
import { colors } from '../theme.ts'
import { CompletionMenu } from './CompletionMenu.tsx'
import { TextField, textWidth } from './TextField.tsx'

interface Props {
  composer: ComposerModel
  width: number
  /** Rows in all, with the border, the menu and a notice. It takes at least three. */
  maxRows: number
  focused?: boolean
  placeholder?: string
}

const PROMPT = '> '
const BORDER_ROWS = 2
const FRAME_COLUMNS = 4
const MAX_MENU_ROWS = 8

export const Composer = memo(function Composer(props: Props): ReactNode {
  const { composer, width, maxRows, focused = true, placeholder } = props
  const { buffer, menu, notice } = useStore(composer.store)
  const inner = width - FRAME_COLUMNS
  useLayoutEffect(() => {
    composer.width = textWidth(inner, PROMPT)
  }, [composer, inner])

  const spare = Math.max(0, maxRows - BORDER_ROWS - 1)
  const noticeRows = notice ? Math.min(spare, Math.ceil(notice.length / inner) + 1, 3) : 0
  const menuRows = menu && focused ? Math.min(spare - noticeRows, MAX_MENU_ROWS, menu.items.length || 1) : 0
  const isShell = /^\s*!/.test(buffer.text)
  return (
    <Box flexDirection="column" flexShrink={0} width={width}>
      <Box
        borderStyle="round"
        borderColor={isShell ? colors.warning : undefined}
        borderDimColor={!isShell}
        paddingX={1}
      >
        {menu?.kind === 'history' ? (
          <TextField buffer={bufferOf(menu.query)} width={inner} prompt="Search history: " focused={focused} />
        ) : (
          <TextField
            buffer={buffer}
            width={inner}
            maxRows={1 + spare - noticeRows - menuRows}
            prompt={PROMPT}
            placeholder={placeholder}
            focused={focused}
          />
        )}
      </Box>
      {menu && menuRows > 0 && <CompletionMenu menu={menu} width={inner} maxRows={menuRows} />}
      {notice && noticeRows > 0 && (
        <Box paddingX={2} maxHeight={noticeRows} overflowY="hidden">
          <Text color={colors.warning}>{oneLine(notice, 400)}</Text>
        </Box>
      )}
    </Box>
  )
})
