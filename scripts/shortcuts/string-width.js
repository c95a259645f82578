import { simpleWidth } from './simple-text.js'

/** The package builds its emoji patterns as it loads, and tries them on every character of a line that is not ASCII. */
export default function stringWidth(text, options) {
  const optionsMatter = options?.ambiguousIsNarrow === false || (options?.countAnsiEscapeCodes && text.includes('\x1b'))
  const width = typeof text === 'string' && !optionsMatter ? simpleWidth(text) : undefined
  return width ?? require('string-width').default(text, options)
}
