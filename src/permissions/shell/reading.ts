import { existsSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { isInside, realPath, shownPath } from '../../common/paths.ts'
import { splitRecords } from '../../process/git.ts'
import { runCommand } from '../../process/run.ts'
import { SECRET } from '../guards.ts'
import type { Objection, Setting } from '../objection.ts'
import { absoluteFrom, isFolder, pathJudge, searchFilter } from '../paths.ts'
import { isBare } from '../rules.ts'
import { isOption } from './options.ts'
import type { Reading } from './read-only.ts'
import { isGarbled } from './words.ts'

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

/** `named` is the folder as the command spells it, since that is what its globs are matched against. */
async function judgeSearch(
  named: string,
  options: string[],
  cwd: string,
  setting: Setting,
): Promise<string | undefined> {
  const { rgPath } = await import('@vscode/ripgrep')
  const folder = realPath(absoluteFrom(cwd, named))
  // After a `cd` that may fail, `cwd` may not exist.
  const [from, start] = isFolder(cwd) ? [cwd, named] : [folder, '.']
  const args = ['--no-config', '--files', '--null', ...options, '--', start]
  const listing = await runCommand(rgPath, args, { cwd: from, env: setting.project.env, ...LISTING_LIMITS })
  if (listing.timedOut || listing.truncated) return 'it searches too many files to check them for secrets'
  const mayShow = searchFilter(folder, { ...setting, tool: 'read' })
  const listed = splitRecords(listing.stdout).map((file) => join(folder, relative(start, file)))
  const followsLinks = options.includes('--follow')
  if (followsLinks && listed.some(isGarbled)) return 'it would follow a name that is not UTF-8'
  const files = followsLinks ? listed.flatMap((file) => [file, realPath(file)]) : listed
  const guarded = files.find((file) => !mayShow(file))
  return guarded && `it would also search ${shownPath(setting.directory, guarded)}`
}

/** What stands against a command that only reads. A `searchConcern` is lifted by allowing the command itself. */
export async function judgeReading(
  { paths, mixed, search }: Reading,
  cwd: string,
  setting: Setting,
): Promise<{ objections: Objection[]; searchConcern?: string }> {
  const named = paths.filter((path) => path !== '' && (!mixed || existsSync(absoluteFrom(cwd, path))))
  const objections = judgeNamedFiles(named, cwd, setting)
  if (!search || objections.length > 0 || isConfined(setting)) return { objections }
  for (const folder of new Set(named.filter((path) => isFolder(realPath(absoluteFrom(cwd, path)))))) {
    const searchConcern = await judgeSearch(folder, search, cwd, setting)
    if (searchConcern) return { objections, searchConcern }
  }
  return { objections }
}
