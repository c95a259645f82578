export const isOption = (arg: string): boolean => arg.length > 1 && arg.startsWith('-')

/** Whether any of these options may be among `args`: a letter anywhere in a cluster, or a long name cut short. */
export function hasOption(args: string[], letters: string, ...names: string[]): boolean {
  return args.filter(isOption).some((arg) => {
    if (!arg.startsWith('--')) return [...letters].some((letter) => arg.includes(letter))
    const given = arg.slice(2).replace(/=.*/s, '')
    return given !== '' && names.some((name) => name.startsWith(given))
  })
}
