import { paint } from '../theme.ts'
import { Highlighter } from './highlight.ts'
import { settledLength } from './inline.ts'
import { type Prose, parseProse, placeProse, wrapProse } from './prose.ts'
import { isTableRule, renderTable } from './table.ts'
import { hang, safeLines, wrapExactly } from './wrap.ts'

/** A line this long is printed in pieces, whatever markup is still open in it. */
const MAX_OPEN_CHARS = 2000
/** A longer table is printed as several, so that it neither waits for its end nor slows each frame. */
const MAX_TABLE_LINES = 62

interface Fence {
  marker: string
  indent: number
  highlighter: Highlighter
}

/**
 * Turns Markdown into rows as it arrives. It works line by line, so a row never changes once it has been returned and
 * no text is read again. Only a table waits for its end.
 */
export class MarkdownStream {
  /** The source after the last line break. */
  private open = ''
  /** Set when the first rows of the open line have been returned. */
  private begun?: Prose
  private fence?: Fence
  /** The lines of a table, or the one line that may turn out to be its header. */
  private table: string[] = []
  private gap: 'start' | 'none' | 'due' = 'start'

  /** The rows that `text` completes. */
  push(text: string, width: number): string[] {
    const lines = (this.open + text).split('\n')
    this.open = lines.pop() ?? ''
    const rows = lines.flatMap((line) => this.takeLine(line.replace(/\r$/, ''), width))
    return rows.concat(this.takeLongStart(width))
  }

  /** The rows that are left when no more text comes. */
  end(width: number): string[] {
    const rows = this.open || this.begun ? this.push('\n', width) : []
    return rows.concat(this.takeTable(width))
  }

  /** What `end` would return now. */
  preview(width: number): string[] {
    const copy = Object.assign(new MarkdownStream(), this)
    copy.table = [...this.table]
    if (this.fence) copy.fence = { ...this.fence, highlighter: this.fence.highlighter.clone() }
    // Half of a fence would flash up as text.
    if (/^\s*`+$/.test(this.open)) copy.open = ''
    return copy.end(width)
  }

  private takeLine(source: string, width: number): string[] {
    return safeLines(source).flatMap((line) => {
      if (this.fence) return this.takeCode(this.fence, line, width)
      if (this.begun) return this.takeProse({ ...this.begun, text: line }, width)
      if (this.table.length === 1 ? isTableRule(line) : this.table.length > 1 && line.includes('|')) {
        const full = this.table.length >= MAX_TABLE_LINES
        const head = this.table.slice(0, 2)
        const rows = full ? [...this.takeTable(width), ''] : []
        if (full) this.table = head
        this.table.push(line)
        return rows
      }
      return this.takeTable(width).concat(this.takeBlockStart(line, width))
    })
  }

  private takeBlockStart(line: string, width: number): string[] {
    const fence = /^( *)(`{3,}(?!.*`)|~{3,}) *([\w+#-]*)/.exec(line)
    if (fence) {
      const [, spaces = '', marker = '', language = ''] = fence
      this.fence = { marker, indent: spaces.length, highlighter: new Highlighter(language) }
    }
    if (fence || !line.trim()) {
      if (this.gap === 'none') this.gap = 'due'
      return []
    }
    if (/^ *([-*_=])(?: *\1){2,} *$/.test(line)) return this.spaced([paint.muted('─'.repeat(Math.min(width, 40)))])
    if (!line.includes('|')) return this.takeProse(parseProse(line, width), width)
    this.table = [line]
    return []
  }

  private takeProse(prose: Prose, width: number): string[] {
    this.begun = undefined
    return this.spaced(placeProse(prose, wrapProse(prose, width)))
  }

  private takeCode({ marker, indent, highlighter }: Fence, line: string, width: number): string[] {
    const spaces = line.length - line.trimStart().length
    if (spaces < indent + 4 && line.startsWith(marker, spaces) && /^(`+|~+)$/.test(line.trim())) {
      this.fence = undefined
      if (this.gap === 'none') this.gap = 'due'
      return []
    }
    // No gutter, so that code can be copied from the screen.
    const margin = ' '.repeat(Math.min(indent, 8) + 2)
    const code = highlighter.take(line.slice(Math.min(spaces, indent)))
    return this.spaced(hang(margin, wrapExactly(code, width - margin.length)))
  }

  private takeTable(width: number): string[] {
    const lines = this.table.splice(0)
    if (lines.length > 1) return this.spaced(renderTable(lines, width))
    return lines.flatMap((line) => this.takeProse(parseProse(line, width), width))
  }

  /** Returns the full rows at the start of a long open line, and carries the last one over. */
  private takeLongStart(width: number): string[] {
    const overlong = this.open.length > MAX_OPEN_CHARS
    const waits = this.fence || this.table.length > 0 || (!this.begun && this.open.includes('|'))
    if (!overlong && (waits || this.open.length < 2 * width)) return []

    const cut = overlong ? forcedCut(this.open) : settledLength(this.open)
    if (cut < width) return []
    const head = safeLines(this.open.slice(0, cut)).join(' ')
    this.open = this.open.slice(cut)
    if (this.fence) return this.takeCode(this.fence, head, width)

    const before = this.takeTable(width)
    const prose = this.begun ? { ...this.begun, text: head } : parseProse(head, width)
    const rows = wrapProse(prose, width)
    const carried = (rows.pop() ?? '') + (head.endsWith(' ') ? ' ' : '')
    this.begun = { ...prose, carried, lead: rows.length > 0 ? prose.indent : prose.lead }
    return before.concat(this.spaced(placeProse(prose, rows)))
  }

  /** Blank lines shrink to one, and wait for the rows after them. */
  private spaced(rows: string[]): string[] {
    if (rows.length === 0) return rows
    const due = this.gap === 'due'
    this.gap = 'none'
    return due ? ['', ...rows] : rows
  }
}

/** After the last space if one is near, and never inside a surrogate pair. */
function forcedCut(text: string): number {
  const afterSpace = text.lastIndexOf(' ') + 1
  if (text.length - afterSpace < MAX_OPEN_CHARS / 2) return afterSpace
  return text.length - (/[\ud800-\udbff]$/.test(text) ? 1 : 0)
}

/** Markdown as styled rows of at most `width` columns. */
export function renderMarkdown(text: string, width: number): string[] {
  const stream = new MarkdownStream()
  return stream.push(text, width).concat(stream.end(width))
}
