import { styledCharsToString } from '@alcalzone/ansi-tokenize'
import stringWidth from 'string-width'
import InkOutput from '../../node_modules/ink/build/output.js'

/** Keeps what was used in the last few hundred calls, which is a few frames. */
function recentCache() {
  let current = new Map()
  let previous = new Map()
  return (key, compute) => {
    const value = current.get(key) ?? previous.get(key) ?? compute()
    if (current.size > 300) [previous, current] = [current, new Map()]
    current.set(key, value)
    return value
  }
}

const cachedLines = recentCache()
const cachedRow = recentCache()

const isOutside = (position, low = position, high = position + 1) => position < low || position >= high

/**
 * Ink builds every frame from nothing, cell by cell. This has it build only the rows that differ from recent frames,
 * so that a key costs one row.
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
    for (const character of this.caches.getStyledChars(text)) {
      if (character.value === '\n') lines.push([])
      else lines.at(-1).push(character)
    }
    return lines.map((line) => styledCharsToString(line))
  }

  draw(pieces) {
    const row = new InkOutput({ width: this.width, height: 1 })
    row.caches = this.caches
    for (const [x, line] of pieces) row.write(x, 0, ' ', { transformers: [() => line] })
    return row.get().output
  }
}
