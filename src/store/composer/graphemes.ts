import stringWidth from 'string-width'

/** No real grapheme is this long, so a neighbour is found without reading the rest of a large text. */
const REACH = 256
/** Latin, Greek, Cyrillic, punctuation, kana, Han and Hangul syllables: two of these never join into one grapheme. */
const LONE = String.raw`[\t\n -\u02ff\u0370-\u0482\u2010-\u2027\u3000-\u3029\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff01-\uff5e]`
const ALL_LONE = new RegExp(`^${LONE}*$`)
const CERTAIN_BOUNDARY = new RegExp(`(?<=${LONE})(?=${LONE})`)

export const TAB = '    '

let segmenter: Intl.Segmenter | undefined
const widths = new Map([['\t', TAB.length]])

/** A segmenter is slow to build and to run, so it sees only the pieces that need one. */
export function graphemesOf(text: string): string[] {
  if (ALL_LONE.test(text)) return text.split('')
  const graphemes: string[] = []
  for (const piece of text.split(CERTAIN_BOUNDARY)) {
    if (piece.length === 1) graphemes.push(piece)
    else if (piece) {
      segmenter ??= new Intl.Segmenter()
      for (const { segment } of segmenter.segment(piece)) graphemes.push(segment)
    }
  }
  return graphemes
}

export function widthOf(grapheme: string): number {
  if (grapheme.length === 1 && grapheme >= ' ' && grapheme <= '~') return 1
  let width = widths.get(grapheme)
  if (width === undefined) {
    width = stringWidth(grapheme)
    widths.set(grapheme, width)
  }
  return width
}

export const columnsOf = (text: string): number => graphemesOf(text).reduce((sum, each) => sum + widthOf(each), 0)

export const graphemeBefore = (text: string, offset: number): number =>
  offset - (graphemesOf(text.slice(Math.max(0, offset - REACH), offset)).at(-1)?.length ?? 0)

export const graphemeAfter = (text: string, offset: number): number =>
  offset + (graphemesOf(text.slice(offset, offset + REACH))[0]?.length ?? 0)
