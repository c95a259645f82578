/** Tests relative paths against a glob. One without a slash matches a file's name at any depth, and `!` negates. */
export async function globMatcher(pattern: string, anchored = false): Promise<(path: string) => boolean> {
  const { default: picomatch } = await import('picomatch')
  const negated = pattern.startsWith('!')
  const glob = pattern.slice(Number(negated))
  const matches = picomatch(glob, { dot: true, basename: !anchored && !glob.includes('/') })
  return (path) => matches(path) !== negated
}
