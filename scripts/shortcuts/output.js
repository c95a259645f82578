import { styledCharsFromTokens, styledCharsToString, tokenize } from '@alcalzone/ansi-tokenize'
import stringWidth from 'string-width'
import InkOutput from '../../node_modules/ink/build/output.js'
import { isSimple, STYLES, simpleWidth } from './simple-text.js'

/** Keeps what was used in the last few hundred calls, which is a few frames. */
function recentCache() {
  let current = new Map()
  let previous = new Map()
  return (key, compute) => {
    const value = current.get(key) ?? previous.get(key) ?? compute(key)
    if (current.size > 300) [previous, current] = [current, new Map()]
    current.set(key, value)
    return value
  }
}

const cachedLines = recentCache()
const cachedRow = recentCache()
const cachedStyle = recentCache()

const STYLES_AND_BREAKS = new RegExp(`(\n|${STYLES.source.slice(1)}`)

/** Simple text as Ink's styled characters, except that one of them holds a whole run in the same style. */
function styledRuns(text) {
  const tokens = []
  for (const value of text.split(STYLES_AND_BREAKS)) {
    if (value.startsWith('\x1b')) tokens.push(...cachedStyle(value, tokenize))
    else if (value) tokens.push({ type: 'char', value })
  }
  return styledCharsFromTokens(tokens)
}

/** A row whose pieces are simple and stand apart from left to right, and `undefined` for any other. */
function joinPieces(pieces) {
  const runs = []
  let column = 0
  for (const [x, line] of pieces.toSorted(([left], [right]) => left - right)) {
    const width = simpleWidth(line)
    if (width === 0) continue
    if (width === undefined || x < column) return undefined
    if (x > column) runs.push({ value: ' '.repeat(x - column), styles: [] })
    runs.push(...styledRuns(line))
    column = x + width
  }
  return { runs, column }
}

const isOutside = (position, low = position, high = position + 1) => position < low || position >= high

/**
 * Ink builds every frame from nothing, cell by cell. This builds only the rows that differ from recent frames, so that
 * a key costs one row, and builds them run by run where it can.
 */
export default class Output extends InkOutput {
  get() {
    const rows = Array.from({ length: this.height }, () => [])
    const clips = []
    for (const { type, clip, text, transformers, x, y } of this.operations) {
      if (type === 'clip') clips.push(clip)
      else if (type === 'unclip') clips.pop()
      else {
        for (const [index, line] of cachedLines(text, () => this.linesOf(text)).entries()) {
          // Cutting a line at the side is rare, and left to Ink.
          if (clips.some(({ x1, x2 }) => x < x1 || x >= x2 || x + stringWidth(line) > x2)) return super.get()
          if (clips.some(({ y1, y2 }) => isOutside(y + index, y1, y2))) continue
          rows[y + index]?.push([x, transformers.reduce((styled, transform) => transform(styled, index), line)])
        }
      }
    }
    const drawn = rows.map((pieces) => cachedRow(`${this.width}\0${pieces.flat().join('\0')}`, () => this.draw(pieces)))
    return { output: drawn.join('\n'), height: rows.length }
  }

  /** Each line with the styles that reach into it from the lines before. */
  linesOf(text) {
    const lines = [[]]
    for (const run of isSimple(text) ? styledRuns(text) : this.caches.getStyledChars(text)) {
      if (run.value === '\n') lines.push([])
      else lines.at(-1).push(run)
    }
    return lines.map((line) => styledCharsToString(line))
  }

  draw(pieces) {
    const { runs, column } = joinPieces(pieces) ?? {}
    if (column < this.width) runs.push({ value: ' ', styles: [] })
    if (column <= this.width) return styledCharsToString(runs).trimEnd()

    const row = new InkOutput({ width: this.width, height: 1 })
    row.caches = this.caches
    for (const [x, line] of pieces) row.write(x, 0, ' ', { transformers: [() => line] })
    return row.get().output
  }
}
