import { memo, type ReactNode } from 'react'
import { useStore } from 'zustand'
import { oneLine } from '../src/common/text.ts'
import { hasKeys } from '../src/store/questions.ts'
import { Composer } from './composer/Composer.tsx'
import { Picker } from './Picker.tsx'
import { useTui, useUi } from './parts/context.ts'
import { Rows } from './parts/Rows.tsx'
import { QuestionPrompt } from './QuestionPrompt.tsx'
import { QueueDialog } from './QueueDialog.tsx'
import { truncate } from './text/wrap.ts'
import { glyphs, paint } from './theme.ts'

const COMPOSER_ROWS = { least: 3, withQuestion: 4, most: 20 }
const STATUS_ROWS = 1
const DIALOG = { width: 100, rows: 30 }
/** Left free around a panel: for a notice, a glimpse of the turn, and rows that wrap when the terminal narrows. */
const SPARE_ROWS = 6
/** A panel that would be shorter than this takes the spare rows too. */
const COMFORTABLE_ROWS = 12

const panelRows = (free: number): number => Math.max(free - SPARE_ROWS, Math.min(free, COMFORTABLE_ROWS))

/** Whatever takes keys: a dialog, or else the composer with any question above it. */
export const Controls = memo(function Controls({ width, height }: { width: number; height: number }): ReactNode {
  const { composer, view } = useTui()
  const overlay = useUi((ui) => ui.overlay)
  const prompt = useUi((ui) => ui.prompt)
  const subagent = useUi((ui) => ui.subagent)
  const busy = useStore(view, ({ state }) => state.turn !== undefined)
  // Typing concerns this pane only while a question is open.
  const active = useStore(composer.store, () => prompt !== undefined && hasKeys(prompt, composer.isEmpty()))

  const free = height - STATUS_ROWS
  const size = { width: Math.min(width, DIALOG.width), rows: Math.min(panelRows(free), DIALOG.rows) }
  if (overlay?.type === 'picker') return <Picker picker={overlay} size={size} />
  if (overlay && (overlay.place === 'dialog' || overlay.editing)) return <QueueDialog view={overlay} size={size} />

  const question = !overlay && prompt
  const questionRows = panelRows(free - COMPOSER_ROWS.least)
  const composerRows = question
    ? Math.min(COMPOSER_ROWS.withQuestion, free - questionRows)
    : Math.max(COMPOSER_ROWS.least, Math.min(COMPOSER_ROWS.most, Math.ceil(height / 2)))
  const addressee = subagent && `${glyphs.steer} To subagent "${oneLine(subagent.title, 80)}"`
  return (
    <>
      {question && <QuestionPrompt prompt={question} size={{ width, rows: questionRows }} active={active} />}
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
