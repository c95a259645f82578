import { type Paint, paint, plain } from '../theme.ts'
import { safeLines, wrapExactly } from './wrap.ts'

interface DiffLine {
  kind: 'file' | 'gap' | 'remark' | '+' | '-' | ' '
  text: string
  number?: number
}

const STYLES: Record<DiffLine['kind'], Paint> = {
  file: paint.strong,
  gap: paint.muted,
  remark: paint.muted,
  '+': paint.success,
  '-': paint.error,
  ' ': plain,
}

const pathOf = (header: string): string => header.slice(4).replace(/^[ab]\/| {4}.*$/g, '')

/** Hunk sizes tell content from headers: a removed `-- comment` looks just like a file's `---` line. */
function parse(diff: string): DiffLine[] {
  const lines: DiffLine[] = []
  let oldPath = ''
  let hunk = { old: 0, new: 0, oldLeft: 0, newLeft: 0 }
  for (const line of safeLines(diff.replace(/\n$/, ''))) {
    const sign = line[0] ?? ' '
    const range = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line)
    if (range) {
      const [, old, oldLeft = 1, start, newLeft = 1] = range
      hunk = { old: Number(old), new: Number(start), oldLeft: Number(oldLeft), newLeft: Number(newLeft) }
      if (lines.at(-1)?.number !== undefined) lines.push({ kind: 'gap', text: '⋮' })
    } else if (hunk.oldLeft + hunk.newLeft > 0 && (sign === '+' || sign === '-' || sign === ' ')) {
      lines.push({ kind: sign, text: line.slice(1), number: sign === '-' ? hunk.old : hunk.new })
      if (sign !== '+') hunk = { ...hunk, old: hunk.old + 1, oldLeft: hunk.oldLeft - 1 }
      if (sign !== '-') hunk = { ...hunk, new: hunk.new + 1, newLeft: hunk.newLeft - 1 }
    } else if (line.startsWith('--- ')) oldPath = pathOf(line)
    else if (line.startsWith('+++ ')) {
      lines.push({ kind: 'file', text: pathOf(line) === '/dev/null' ? `${oldPath} (deleted)` : pathOf(line) })
    } else if (sign === '+' || sign === '-') lines.push({ kind: sign, text: line.slice(1) })
    else if (!/^(diff --git |[Ii]ndex:? |=+$|\\ |$)/.test(line)) lines.push({ kind: 'remark', text: line })
  }
  return lines
}

export interface DiffOptions {
  /** Leaves out the file's name when there is only one. */
  unnamed?: boolean
  /** Stops after about this many rows, and ends with what `more` says of the lines that are left. */
  limit?: { rows: number; more(lines: number): string }
}

/** A unified diff as numbered, coloured rows of at most `width` columns. */
export function renderDiff(diff: string, width: number, { unnamed, limit }: DiffOptions = {}): string[] {
  let lines = parse(diff)
  if (unnamed && lines.filter(({ kind }) => kind === 'file').length === 1) {
    lines = lines.filter(({ kind }) => kind !== 'file')
  }
  const digits = String(lines.reduce((most, { number = 0 }) => Math.max(most, number), 0)).length
  const rows: string[] = []
  for (const [index, { kind, text, number }] of lines.entries()) {
    const shown = limit ? text.slice(0, limit.rows * width) : text
    if (limit && rows.length >= limit.rows) return [...rows, limit.more(lines.length - index)]
    if (kind === 'file' || kind === 'remark') {
      if (kind === 'file' && rows.length > 0) rows.push('')
      rows.push(...wrapExactly(shown, width).map((row) => STYLES[kind](row)))
      continue
    }
    for (const [part, row] of wrapExactly(shown, width - digits - 3).entries()) {
      const gutter = String((part === 0 && number) || '').padStart(digits)
      rows.push(`${paint.muted(gutter)} ${STYLES[kind](kind === 'gap' ? row : `${kind} ${row}`)}`)
    }
    if (limit && shown !== text) return [...rows, limit.more(lines.length - index)]
  }
  return rows
}

export function countChanges(diff: string): { added: number; removed: number } {
  const lines = parse(diff)
  const count = (sign: string): number => lines.filter(({ kind }) => kind === sign).length
  return { added: count('+'), removed: count('-') }
}
