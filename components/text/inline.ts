import type { MarkedToken, Token } from 'marked'
import { printable } from '../../src/common/text.ts'
import { colors, paint } from '../theme.ts'
import { grammars, MARKUP } from './late.ts'

const OPENER = /[`[]|[*~]\S|(?<!\w)_\S/
/** marked takes quadratic time over unmatched markers, so a longer stretch is shown as it is. */
const MAX_STYLED_CHARS = 4000

function renderToken(token: MarkedToken): string {
  switch (token.type) {
    case 'strong':
      return paint.strong(renderTokens(token.tokens))
    case 'em':
      return paint.emphasis(renderTokens(token.tokens))
    case 'del':
      // One tilde is far more often "about" or a home folder than a deletion.
      return token.raw.startsWith('~~') ? paint.struck(renderTokens(token.tokens)) : token.raw
    case 'codespan':
      return colors.accent ? paint.accent(token.text) : token.raw
    case 'link':
    case 'image': {
      const href = printable(token.href).replace(/\s/g, ' ')
      if (!token.text || token.text === href.replace(/^mailto:/, '')) return paint.link(href.replace(/^mailto:/, ''))
      return `${renderTokens(token.tokens)} ${paint.muted(`(${href})`)}`
    }
    case 'escape':
      return token.text
    default:
      return token.raw
  }
}

const renderTokens = (tokens: Token[]): string => tokens.map((token) => renderToken(token as MarkedToken)).join('')

/** Styles the emphasis, code and links in one printable line. */
export const renderInline = (text: string): string =>
  grammars && MARKUP.test(text) && text.length <= MAX_STYLED_CHARS ? renderTokens(grammars.Lexer.lexInline(text)) : text

/** How much of an unfinished line ends in a space and will look the same whatever follows. */
export function settledLength(text: string): number {
  if (!grammars || !MARKUP.test(text)) return text.lastIndexOf(' ') + 1
  let offset = 0
  let settled = 0
  for (const { type, raw } of grammars.Lexer.lexInline(text)) {
    if (type === 'text') {
      const opener = raw.search(OPENER)
      const space = raw.lastIndexOf(' ', opener < 0 ? raw.length : opener)
      if (space >= 0) settled = offset + space + 1
      if (opener >= 0) break
    }
    offset += raw.length
  }
  return settled
}
