import { parseArgs } from 'node:util'

export const isOption = (arg: string): boolean => arg.length > 1 && arg.startsWith('-')

/** Whether any of these options may be among `args`: a letter anywhere in a cluster, or a long name cut short. */
export function hasOption(args: string[], letters: string, ...names: string[]): boolean {
  return args.filter(isOption).some((arg) => {
    if (!arg.startsWith('--')) return [...letters].some((letter) => arg.includes(letter))
    const given = arg.slice(2).replace(/=.*/s, '')
    return given !== '' && names.some((name) => name.startsWith(given))
  })
}

/** Operands, and whatever could be a value attached to an option, as in `--file=x` and `-nfx`. */
export function pathsIn(args: string[]): string[] {
  return args.flatMap((arg) => {
    if (!isOption(arg)) return arg
    if (arg.startsWith('--')) return [arg, arg.slice(arg.indexOf('=') + 1)]
    const attached = /^-[a-z\d]*?[fOX](.+)/is.exec(arg)?.[1]
    return attached ? [arg, attached] : arg
  })
}

/** Some of a program's options, as they are written: `flags` stand alone, and each of `valued` takes a value. */
export interface KnownOptions {
  flags: RegExp
  valued: string[]
}

export interface Parsed {
  options: { name: string; value?: string }[]
  operands: string[]
}

/** `undefined` when an option is not known, since it may or may not take the next word for its value. */
export function parseOptions(args: string[], { flags, valued }: KnownOptions): Parsed | undefined {
  const types = Object.fromEntries(valued.map((name) => [name.replace(/^--?/, ''), { type: 'string' as const }]))
  const { tokens, positionals } = parseArgs({ args, options: types, strict: false, tokens: true })
  const options = tokens.flatMap((token) =>
    token.kind === 'option' ? { name: token.rawName, value: token.value } : [],
  )
  const areKnown = options.every(({ name }) => flags.test(name) || valued.includes(name))
  return areKnown ? { options, operands: positionals } : undefined
}

export const valuesOf = ({ options }: Parsed, ...names: string[]): string[] =>
  options.flatMap(({ name, value = '' }) => (names.includes(name) ? value : []))
