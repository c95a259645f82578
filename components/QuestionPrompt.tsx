import { type ReactNode, useMemo } from 'react'
import stringWidth from 'string-width'
import { oneLine } from '../src/common/text.ts'
import { optionsOf, type Prompt, type ShownQuestion } from '../src/store/questions.ts'
import { TextField } from './composer/TextField.tsx'
import { useSession, useTui } from './parts/context.ts'
import { atMost, hintLines, wrapped } from './parts/lines.ts'
import { inside, Panel, type Size } from './parts/Panel.tsx'
import { optionLines, questionHints } from './parts/question-lines.ts'
import { Rows } from './parts/Rows.tsx'
import { renderDiff } from './text/diff.ts'
import { safeLines, truncate, wrapExactly } from './text/wrap.ts'
import { paint } from './theme.ts'

const TITLE_ROWS = 2

/** All that there is to read before answering. A command keeps every character, and its own line breaks. */
function detailLines(question: ShownQuestion, diff: string | undefined, width: number): string[] {
  const changes = diff ? renderDiff(diff, width, { unnamed: question.type === 'permission' }) : []
  if (question.type === 'local') return wrapped(question.detail, width)
  if (question.type === 'permission') {
    const detail = safeLines(question.detail.trimEnd()).flatMap((line) => wrapExactly(line, width))
    return [...detail.map((line) => paint.accent(line)), ...changes]
  }
  const text = wrapped(question.question, width)
  return text.length > TITLE_ROWS ? [...text, ...changes] : changes
}

function titleLines(heading: string, about: string, width: number): string[] {
  const title = atMost(wrapped(heading, width), TITLE_ROWS, width).map((line) => paint.strong(line))
  if (!about) return title
  const joined = `${title.join(' ')}${paint.muted(` · ${about}`)}`
  if (stringWidth(joined) <= width) return [joined]
  return [...title, ...atMost(wrapped(about, width), TITLE_ROWS, width).map((line) => paint.muted(line))]
}

function pageOf(lines: string[], page: number, { width, rows }: Size, key: string | undefined): string[] {
  if (lines.length <= rows) return lines
  const size = Math.max(1, rows - 1)
  const pages = Math.ceil(lines.length / size)
  const start = (((page % pages) + pages) % pages) * size
  const shown = lines.slice(start, start + size)
  const place = `lines ${start + 1}-${start + shown.length} of ${lines.length}${key ? ` · ${key} for more` : ''}`
  return [...shown, ...Array<string>(size - shown.length).fill(''), paint.strong(truncate(`… ${place}`, width))]
}

/** A request for permission, or a choice. */
export function QuestionPrompt({ prompt, size, active }: { prompt: Prompt; size: Size; active: boolean }): ReactNode {
  const { keymap } = useTui()
  const { live } = useSession()
  const { question, index, field, page } = prompt
  const { width, rows } = inside(size)
  const diff = question.type === 'permission' ? question.diff : optionsOf(question)[index]?.diff
  const details = useMemo(() => detailLines(question, diff, width), [question, diff, width])

  const asker = live.children.find(({ sessionID }) => question.type !== 'local' && sessionID === question.sessionID)
  const about = [
    asker && `subagent "${oneLine(asker.title, 30)}"`,
    question.type === 'permission' && oneLine(question.reason ?? '', 200),
    live.questions.length > 1 && `1 of ${live.questions.length}`,
  ].filter(Boolean)
  const heading = question.type === 'permission' ? question.title : question.question
  // However short the screen, it shows a line of the details with its page number, an option and the hints.
  const detailRows = Math.min(details.length, 2)
  const title = atMost(titleLines(heading, about.join(' · '), width), Math.max(1, rows - 2 - detailRows), width)
  const hints = hintLines(questionHints(keymap, prompt, active), width).slice(0, 1)
  const room = rows - title.length - hints.length
  const options = field
    ? [paint.strong(question.type === 'permission' ? 'Reject, and tell the model why:' : 'Your answer:')]
    : optionLines(keymap, prompt, active, { width, rows: Math.max(1, room - detailRows) })
  const fieldRows = field ? Math.max(1, Math.min(3, room - 3)) : 0
  const spare = room - options.length - fieldRows
  const gap = details.length > 0 && spare > details.length ? [''] : []
  const body = pageOf(details, page, { width, rows: spare }, keymap.label('list_page_down'))
  return (
    <Panel tone={question.type === 'choice' ? 'accent' : 'warning'} title={title} hints={hints}>
      <Rows lines={[...body, ...gap, ...options]} />
      {field && <TextField buffer={field} prompt="> " width={width} maxRows={fieldRows} />}
    </Panel>
  )
}
