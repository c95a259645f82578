import { existsSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { isInside, realPath, shownPath } from '../../common/paths.ts'
import { runCommand } from '../../process/run.ts'
import { SECRET } from '../guards.ts'
import type { Objection, Setting } from '../objection.ts'
import { absoluteFrom, isFolder, pathJudge, searchFilter } from '../paths.ts'
import { isBare } from '../rules.ts'
import { isOption } from './options.ts'
import type { Reading } from './read-only.ts'

const LISTING_LIMITS = { timeoutMs: 2000, maxBytes: 4 * 1024 * 1024 }

export const isConfined = ({ project }: Setting): boolean => (project.config.sandbox ?? 'full-access') !== 'full-access'

/** Git takes a folder with a HEAD for a bare repository and obeys its config, which a cloned project may have written. */
export function isInBareRepository(cwd: string, { directory }: Setting): boolean {
  for (let folder = realPath(cwd); isInside(directory, folder) && folder !== directory; folder = dirname(folder)) {
    if (existsSync(join(folder, 'HEAD'))) return true
  }
  return false
}

/** What stands against reading files that a command names. In the sandbox, only secrets and configured rules do. */
export function judgeNamedFiles(paths: string[], cwd: string, setting: Setting): Objection[] {
  // A rule for the shell as a whole has had its say, and its patterns are not paths.
  const judge = pathJudge('read', { ...setting, tool: 'read' })
  return [...new Set(paths)].flatMap((path) => {
    const [named, real] = [resolve(cwd, path), realPath(absoluteFrom(cwd, path))]
    if (path === '/dev/null') return []
    const rule = judge.rule(named, real)
    const guards = judge.guards(named, real)
    const isRestricted = rule && rule.action !== 'allow' && !(isOption(path) && isBare(rule.pattern))
    if (!isRestricted && !(isConfined(setting) ? guards.includes(SECRET) : guards.length > 0)) return []
    const subject = shownPath(setting.directory, real)
    return judge
      .objections(named, real)
      .map((found) => (found.action === 'ask' ? { ...found, reason: `${subject}: ${found.reason}` } : found))
  })
}

async function judgeSearch(folder: string, options: string[], setting: Setting): Promise<string | undefined> {
  const { rgPath } = await import('@vscode/ripgrep')
  const args = ['--no-config', '--files', '--null', ...options]
  const listing = await runCommand(rgPath, args, { cwd: folder, env: setting.project.env, ...LISTING_LIMITS })
  if (listing.timedOut || listing.truncated) return 'it searches too many files to check them for secrets'
  const mayShow = searchFilter(folder, { ...setting, tool: 'read' })
  const files = listing.stdout.split('\0').filter(Boolean)
  const guarded = files.map((file) => join(folder, file)).find((file) => !mayShow(file))
  return guarded && `it would also search ${shownPath(setting.directory, guarded)}`
}

/** The folders that a search would enter. It may start in `cwd` unless its last two words are surely operands. */
function searchedFolders([program, ...args]: string[], paths: string[], cwd: string): string[] {
  const [last = '--', beforeLast = '--', option = ''] = args.toReversed()
  const mayTakeValue =
    /^(-[a-zA-Z]*[ABCDEMTdgjmt]|--[\w-]+)$/.test(option) || (program !== 'grep' && /^-\w*r$/.test(option))
  const endsInOperands = !isOption(last) && !isOption(beforeLast) && !mayTakeValue && program !== 'git'
  const namesItsStart = program === 'diff' || endsInOperands
  const starts = [...paths, ...(namesItsStart ? [] : ['.'])].map((path) => realPath(absoluteFrom(cwd, path)))
  return [...new Set(starts)].filter(isFolder)
}

/** What stands against a command that only reads. A `searchConcern` is lifted by allowing the command itself. */
export async function judgeReading(
  argv: string[],
  { paths, mixed, search }: Reading,
  cwd: string,
  setting: Setting,
): Promise<{ objections: Objection[]; searchConcern?: string }> {
  const named = paths.filter((path) => path !== '' && (!mixed || existsSync(absoluteFrom(cwd, path))))
  const objections = judgeNamedFiles(named, cwd, setting)
  if (!search || objections.length > 0 || isConfined(setting)) return { objections }
  for (const folder of searchedFolders(argv, named, cwd)) {
    const searchConcern = await judgeSearch(folder, search, setting)
    if (searchConcern) return { objections, searchConcern }
  }
  return { objections }
}
