import stringWidth from 'string-width'

/** No real grapheme is this long, so a neighbour is found without reading the rest of a large text. */
const REACH = 256
const PLAIN = /^[\t\n -~]*$/

export const TAB = '    '

let segmenter: Intl.Segmenter | undefined

/** A segmenter takes milliseconds to build, and ASCII needs none. */
export function graphemesOf(text: string): string[] {
  if (PLAIN.test(text)) return text.split('')
  segmenter ??= new Intl.Segmenter()
  return Array.from(segmenter.segment(text), ({ segment }) => segment)
}

export function widthOf(grapheme: string): number {
  if (grapheme === '\t') return TAB.length
  return grapheme.length === 1 && grapheme < '\x7f' ? 1 : stringWidth(grapheme)
}

export const columnsOf = (text: string): number => graphemesOf(text).reduce((sum, each) => sum + widthOf(each), 0)

export const graphemeBefore = (text: string, offset: number): number =>
  offset - (graphemesOf(text.slice(Math.max(0, offset - REACH), offset)).at(-1)?.length ?? 0)

export const graphemeAfter = (text: string, offset: number): number =>
  offset + (graphemesOf(text.slice(offset, offset + REACH))[0]?.length ?? 0)
