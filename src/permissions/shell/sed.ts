// sed's language can write files and run commands, so only its commands that print, drop or replace text are let pass.
import { parseOptions, valuesOf } from './options.ts'
import type { Reader } from './read-only.ts'

/** Versions of sed differ on a delimiter inside brackets, so there may be none. */
function patternUpTo(delimiter: string): string {
  const member = String.raw`(?:[^\][\\\n^${delimiter}]|\[:\w+:\])`
  return String.raw`(?:[^[\\\n${delimiter}]|\\.|\[\^?${member}+\])*[${delimiter}]`
}

const substitutionWith = (delimiter: string): string =>
  String.raw`s[${delimiter}]${patternUpTo(delimiter)}(?:[^\\\n${delimiter}]|\\.)*[${delimiter}][gIip\d]*`

const ADDRESS = String.raw`(?:\+?\d+|\$|/${patternUpTo('/')})`
const COMMAND = `(?:${ADDRESS}(?:,${ADDRESS})?)?(?:[pdq=]|${['/', '|', '#'].map(substitutionWith).join('|')})`
const SCRIPT = new RegExp(`^${COMMAND}(?:; ?${COMMAND})*$`)

export const sed: Reader = (args) => {
  const parsed = parseOptions(args, { flags: /^-[nEr]$/, valued: ['-e'] })
  // BSD's sed takes no option after an operand, and would run that operand as the script.
  if (!parsed || parsed.operands.some((operand, at, all) => operand !== args.at(at - all.length))) return undefined
  const given = valuesOf(parsed, '-e')
  const [scripts, paths] =
    given.length > 0 ? [given, parsed.operands] : [parsed.operands.slice(0, 1), parsed.operands.slice(1)]
  return scripts.every((script) => SCRIPT.test(script)) ? { paths } : undefined
}
