import stringWidth from 'string-width'
import { oneLine } from '../../src/common/text.ts'
import type { StoredResult, ToolPart } from '../../src/protocol/messages.ts'
import { countChanges, renderDiff } from '../text/diff.ts'
import { hang, safeLines, truncate, wrapExactly, wrapWords } from '../text/wrap.ts'
import { glyphs, type Paint, paint } from '../theme.ts'
import { fieldsOf, subjectOf, textOf } from './call-title.ts'
import { foldHint, type Layout, outputRows } from './layout.ts'

const DIFF_ROWS = 16
const PROGRESS_ROWS = 5
const SHELL_LINE_ROWS = 20
const CHILD_CALLS = 8
/** Their line says enough; the model's reply tells the rest. */
const QUIET_TOOLS = new Set([
  'read',
  'glob',
  'grep',
  'edit',
  'write',
  'skill',
  'batch',
  'read_recipe',
  'webfetch',
  'tool_search',
  'context_recover',
  'memory',
  'kill_shell',
])

const OUTCOMES: Record<NonNullable<StoredResult['outcome']>, { glyph: string; word: string; style: Paint }> = {
  error: { glyph: glyphs.failed, word: 'failed', style: paint.error },
  denied: { glyph: glyphs.skipped, word: 'denied', style: paint.error },
  skipped: { glyph: glyphs.skipped, word: 'skipped', style: paint.muted },
  backgrounded: { glyph: glyphs.background, word: 'in the background', style: paint.accent },
  interrupted: { glyph: glyphs.skipped, word: 'interrupted', style: paint.warning },
}

export interface CallOptions {
  /** The latest output of running calls, by part id. */
  progress?: Record<string, string>
  /** The user typed it as a `!shell` line, which stands above it. */
  typed?: boolean
  nested?: boolean
}

function glyphOf({ result, startedAt }: ToolPart): string {
  if (!result) return startedAt ? paint.accent(glyphs.waiting) : paint.muted(glyphs.waiting)
  const outcome = result.outcome && OUTCOMES[result.outcome]
  return outcome ? outcome.style(outcome.glyph) : paint.success(glyphs.done)
}

function statusOf({ result, startedAt, endedAt }: ToolPart): string {
  if (!result) return ''
  if (result.diff && !result.outcome) {
    const { added, removed } = countChanges(result.diff)
    return `  ${paint.success(`+${added}`)} ${paint.error(`-${removed}`)}`
  }
  const summary = result.summary === 'exit 0' ? '' : oneLine(result.summary ?? '', 50)
  const word = result.outcome ? OUTCOMES[result.outcome].word : ''
  const seconds = startedAt && endedAt ? Math.round((endedAt - startedAt) / 1000) : 0
  // The summary of any outcome but an error is that outcome in better words.
  const repeats = summary && (result.outcome !== 'error' || summary.includes(word))
  const facts = [repeats ? '' : word, summary, seconds > 1 ? `${seconds}s` : ''].filter(Boolean)
  return paint.muted(facts.map((fact) => ` · ${fact}`).join(''))
}

function titleRows(call: ToolPart, { width, full, directory }: Layout): string[] {
  const name = paint.strong(oneLine(call.tool, 64))
  const subject = subjectOf(call, directory)
  const status = statusOf(call)
  const room = Math.max(width - 2 - stringWidth(name + status) - 1, 12)
  const fits = !subject.trim().includes('\n') && stringWidth(subject.slice(0, width * 4)) <= room
  if (full && !fits) {
    const lines = `${name} ${safeLines(subject.trim()).join('\n')}${status}`.split('\n')
    return hang(
      `${glyphOf(call)} `,
      lines.flatMap((line) => wrapExactly(line, width - 2)),
    )
  }
  const short = truncate(oneLine(subject, width * 2), room)
  return [truncate(`${glyphOf(call)} ${name}${short && ` ${short}`}${status}`, width)]
}

function todoRows(todos: unknown[], width: number): string[] {
  return todos.map(fieldsOf).flatMap(({ content, text, status }) => {
    const rows = wrapWords(oneLine(textOf(content ?? text), 500), width - 2)
    if (status === 'in_progress')
      return hang(
        paint.accent('▸ '),
        rows.map((row) => paint.strong(row)),
      )
    if (status !== 'completed' && status !== 'cancelled') return hang('☐ ', rows)
    return hang(
      status === 'completed' ? paint.success('✓ ') : paint.muted('– '),
      rows.map((row) => paint.muted(row)),
    )
  })
}

function resultRows({ tool, input }: ToolPart, result: StoredResult, layout: Layout, options: CallOptions): string[] {
  const { diff, outcome } = result
  // The exit code is on the call's line already.
  const text = tool === 'bash' ? result.text.replace(/\[exit code \d+\]\s*$/, '') : result.text
  const quoted = (head: number, tail?: number): string[] =>
    outputRows(text, layout, head, tail).map((row) => paint.muted(row))
  const { todos } = fieldsOf(input)

  // The text of a call that was moved to the background is written for the model.
  if (outcome === 'backgrounded' && !layout.full) return []
  if (options.typed) return outputRows(text, layout, SHELL_LINE_ROWS, SHELL_LINE_ROWS)
  if (diff) {
    const limit = layout.full ? undefined : { rows: DIFF_ROWS, more: (lines: number) => foldHint(lines, layout) }
    return renderDiff(diff, layout.width, { unnamed: true, limit })
  }
  if (outcome === 'skipped' || outcome === 'interrupted') return []
  if (tool === 'todowrite' && !outcome && Array.isArray(todos)) return todoRows(todos, layout.width)
  if (layout.full) return quoted(0)
  // A command's verdict is at its end.
  if (tool.startsWith('bash') && outcome !== 'denied')
    return options.nested && !outcome ? [] : quoted(1, outcome ? 6 : 3)
  if (outcome && !text.trim().includes('\n')) {
    return wrapWords(oneLine(text, layout.width * 3), layout.width).map((row) => paint.muted(row))
  }
  return outcome || !(options.nested || QUIET_TOOLS.has(tool)) ? quoted(3) : []
}

function bodyRows(call: ToolPart, layout: Layout, options: CallOptions): string[] {
  const { children = [], result } = call
  if (children.length > 0) {
    // The running and the failed are never folded away, nor is a change to a file.
    const shown = children.filter(
      (child, index) =>
        layout.full || index < CHILD_CALLS || !child.result || child.result.outcome || child.result.diff,
    )
    const rows = shown.flatMap((child) => callRows(child, layout, { ...options, nested: true }))
    return shown.length < children.length ? [...rows, foldHint(children.length - shown.length, layout)] : rows
  }
  if (result) return resultRows(call, result, layout, options)
  const latest = (options.progress?.[call.id] ?? '').trimEnd().split('\n').slice(-PROGRESS_ROWS).join('\n')
  return outputRows(latest, layout, PROGRESS_ROWS).map((row) => paint.muted(row))
}

/** A call's line, and under it what the user would want to see of its result. */
export function callRows(call: ToolPart, layout: Layout, options: CallOptions = {}): string[] {
  const body = hang('  ', bodyRows(call, { ...layout, width: layout.width - 2 }, options))
  if (!options.typed) return [...titleRows(call, layout), ...body]
  return call.result?.outcome
    ? [...body, truncate(`  ${glyphOf(call)}${statusOf(call).replace(' ·', '')}`, layout.width)]
    : body
}
