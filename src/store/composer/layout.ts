// Wrapping looks only at the text near the cursor, so its cost does not grow with the draft.
import { columnsOf, graphemeBefore, graphemesOf, widthOf } from './graphemes.ts'

/** A row on screen: `text.slice(start, end)`, without any line break. */
export interface Row {
  start: number
  end: number
}

/** A line of at least this many characters also breaks at multiples of it, where wrapping can start afresh. */
const BLOCK = 4096

/** The stretch around `offset` that wraps by itself: its line, or one block of a very long line. */
function stretchAt(text: string, offset: number): Row {
  const from = Math.max(0, offset - 2 * BLOCK)
  const lineStart = from + text.slice(from, offset).lastIndexOf('\n') + 1
  const lineEnd = offset + `${text.slice(offset, offset + 2 * BLOCK)}\n`.indexOf('\n')
  if (lineEnd - lineStart < BLOCK) return { start: lineStart, end: lineEnd }
  const cut = (block: number): number =>
    block * BLOCK >= lineEnd ? Number.POSITIVE_INFINITY : graphemeBefore(text, block * BLOCK + 2)
  let block = Math.floor(offset / BLOCK)
  if (block > 0 && cut(block) > offset) block -= 1
  else if (cut(block + 1) <= offset) block += 1
  return { start: Math.max(lineStart, block && cut(block)), end: Math.min(lineEnd, cut(block + 1)) }
}

function wrap(text: string, { start, end }: Row, width: number): Row[] {
  const rows: Row[] = []
  let rowStart = start
  let offset = start
  let used = 0
  let word = { start, column: 0 }
  for (const grapheme of graphemesOf(text.slice(start, end))) {
    const columns = widthOf(grapheme)
    while (used + columns > width && offset > rowStart) {
      if (word.start <= rowStart) word = { start: offset, column: used }
      rows.push({ start: rowStart, end: word.start })
      rowStart = word.start
      used -= word.column
    }
    offset += grapheme.length
    used += columns
    if (grapheme === ' ') word = { start: offset, column: used }
  }
  return [...rows, { start: rowStart, end }]
}

/** The cursor's row, at `index`, with at least `reach` rows on each side where the text has them. */
export function rowsAround(text: string, cursor: number, width: number, reach: number): { rows: Row[]; index: number } {
  let { start, end } = stretchAt(text, cursor)
  const rows = wrap(text, { start, end }, width)
  let index = rows.findLastIndex((row) => row.start <= cursor)
  while (index < reach && start > 0) {
    const above = stretchAt(text, start - 1)
    const added = wrap(text, above, width)
    rows.unshift(...added)
    index += added.length
    start = above.start
  }
  while (rows.length - 1 - index < reach && end < text.length) {
    const below = stretchAt(text, text[end] === '\n' ? end + 1 : end)
    rows.push(...wrap(text, below, width))
    end = below.end
  }
  return { rows, index }
}

/** The offset in `row` that is nearest to `column` without passing it. */
export function offsetAt(text: string, row: Row, column: number): number {
  const graphemes = graphemesOf(text.slice(row.start, row.end))
  // The end of a wrapped row is the start of the next one.
  if (row.end < text.length && text[row.end] !== '\n') graphemes.pop()
  let offset = row.start
  let used = 0
  for (const grapheme of graphemes) {
    used += widthOf(grapheme)
    if (used > column) break
    offset += grapheme.length
  }
  return offset
}

export interface Viewport {
  rows: Row[]
  caret: { x: number; y: number }
  moreAbove: boolean
  moreBelow: boolean
}

/** At most `height` rows that hold the cursor, scrolled as little as possible from the row at offset `top`. */
export function viewport(text: string, cursor: number, width: number, height: number, top: number): Viewport {
  const { rows, index } = rowsAround(text, cursor, width, height)
  const wanted = rows.findLastIndex((row) => row.start <= top)
  const first = Math.max(0, index - height + 1, Math.min(wanted, index, rows.length - height))
  return {
    rows: rows.slice(first, first + height),
    caret: { x: columnsOf(text.slice(rows[index]?.start, cursor)), y: index - first },
    moreAbove: first > 0,
    moreBelow: first + height < rows.length,
  }
}
