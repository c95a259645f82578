import { memo, type ReactNode } from 'react'
import { useStore } from 'zustand'
import { oneLine } from '../src/common/text.ts'
import { hasKeys } from '../src/store/questions.ts'
import { Composer } from './composer/Composer.tsx'
import { Picker } from './Picker.tsx'
import { useTui, useUi } from './panes/context.ts'
import { Rows } from './panes/Rows.tsx'
import { QuestionPrompt } from './QuestionPrompt.tsx'
import { QueueDialog } from './QueueDialog.tsx'
import { truncate } from './text/wrap.ts'
import { glyphs, paint } from './theme.ts'

/** The status line, a notice, and a glimpse of the turn above a panel. */
const ROWS_AROUND = 5
/** Below this height a question takes every row that it can. */
const SHORT = 20
const COMPOSER_ROWS = { least: 3, withQuestion: 4, most: 20 }

/** Whatever takes keys: a dialog, or else the composer with any question above it. */
export const Controls = memo(function Controls({ width, height }: { width: number; height: number }): ReactNode {
  const { composer, view } = useTui()
  const overlay = useUi((ui) => ui.overlay)
  const prompt = useUi((ui) => ui.prompt)
  const subagent = useUi((ui) => ui.subagent)
  const busy = useStore(view, ({ state }) => state.turn !== undefined)
  // Typing concerns this pane only while a question is open.
  const active = useStore(composer.store, () => prompt !== undefined && hasKeys(prompt, composer.isEmpty()))

  const size = { width, rows: Math.max(8, Math.min(30, height - ROWS_AROUND)) }
  if (overlay?.type === 'picker') return <Picker picker={overlay} size={size} />
  if (overlay && (overlay.place === 'dialog' || overlay.editing)) return <QueueDialog view={overlay} size={size} />

  const question = !overlay && prompt
  const composerRows = question
    ? COMPOSER_ROWS.withQuestion
    : Math.max(COMPOSER_ROWS.least, Math.min(COMPOSER_ROWS.most, Math.ceil(height / 2)))
  const addressee = subagent && `${glyphs.steer} To subagent "${oneLine(subagent.title, 80)}"`
  return (
    <>
      {question && (
        <QuestionPrompt
          prompt={question}
          size={{ width, rows: Math.max(8, height - composerRows - (height < SHORT ? 1 : 3)) }}
          active={active}
        />
      )}
      {addressee && <Rows lines={[` ${paint.steer(truncate(addressee, width - 2))}`]} />}
      <Composer
        composer={composer}
        width={width}
        maxRows={composerRows}
        focused={!overlay && !prompt?.field}
        placeholder={
          subagent || question ? '' : busy ? 'Type to queue or steer' : 'Ask anything · / commands · @ files · ! shell'
        }
      />
    </>
  )
})
