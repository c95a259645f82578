import stringWidth from 'string-width'
import { type Paint, paint, plain } from '../theme.ts'
import { renderInline } from './inline.ts'
import { wrapWords } from './wrap.ts'

/** One source line outside code and tables, or what is left of one whose first rows have been printed. */
export interface Prose {
  /** What stands before its first row, and before the others. */
  lead: string
  indent: string
  style: Paint
  /** Styled text that starts the first row. */
  carried: string
  text: string
}

const title: Paint = (text) => paint.strong(paint.accent(text))

export function parseProse(line: string, width: number): Prose {
  const [, spaces = '', quotes = '', rest = ''] = /^( *)((?:> ?)*)(.*)$/s.exec(line) ?? []
  const bars = paint.muted('│ '.repeat(Math.min(quotes.replaceAll(' ', '').length, 4)))
  const margin = spaces.slice(0, Math.floor(width / 3)) + bars
  const prose = { lead: margin, indent: margin, style: plain, carried: '', text: rest }

  const heading = /^(#{1,6}) +(.*)/.exec(rest)
  if (heading)
    return { ...prose, style: heading[1] === '#' || heading[1] === '##' ? title : paint.strong, text: heading[2] ?? '' }

  const item = /^(?:[-*+]|(\d{1,9}[.)])) +(?:\[([ xX])\] +)?(.*)/.exec(rest)
  if (!item) return prose
  const [, number, box, text = ''] = item
  const marker = box ? `${number ? `${number} ` : ''}${box === ' ' ? '☐' : '☒'}` : (number ?? (spaces ? '◦' : '•'))
  return { ...prose, lead: `${margin}${marker} `, indent: margin + ' '.repeat(marker.length + 1), text }
}

/** Its rows, without what stands before them. */
export const wrapProse = ({ indent, style, carried, text }: Prose, width: number): string[] =>
  wrapWords(carried + style(renderInline(text.trimEnd())), width - stringWidth(indent))

export const placeProse = ({ lead, indent }: Prose, rows: string[]): string[] =>
  rows.map((row, index) => (index === 0 ? lead : indent) + row)
