// A Git repository of Tiller's own, whose work tree is the project. The user's repository is never opened.
import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { access, constants, link, lstat, mkdir, readdir, rename, rm, rmdir, stat, writeFile } from 'node:fs/promises'
import { basename, dirname, join, relative } from 'node:path'
import { isInside } from '../common/paths.ts'
import { runGit, splitRecords } from '../process/git.ts'
import type { Project } from '../protocol/project.ts'
import type { Snapshots } from '../protocol/snapshots.ts'
import { DAY_MS, markSessions, markWanted, objectPath, removeStrayIndexes } from './snapshot-pruning.ts'

const MAX_FILE_BYTES = 20 * 1024 * 1024
const MAX_NEW_FILES = 200_000
const STAT_BATCH = 500
/** Their names must fit on a command line. */
const MAX_DIFFED_FILES = 2000
/** Stands for a file that is too large or cannot be read, so that it does not count as missing. This kind of entry needs no object. */
const NOT_STORED = `160000 ${'1'.repeat(40)} 0\t`
/** No attribute of the project may change a byte on the way in or out. */
const RAW_BYTES = '* -text -filter -ident -working-tree-encoding\n'

interface StoreOptions {
  index?: string
  /** Sent as records, as `-z` expects them. */
  input?: string[]
  signal?: AbortSignal
  accept?: number
}

/** One that is gone counts too, since its absence is what is stored. */
async function isStorable(path: string): Promise<boolean> {
  const stats = await lstat(path).catch(() => undefined)
  if (!stats?.isFile()) return true
  if (stats.size > MAX_FILE_BYTES) return false
  return access(path, constants.R_OK).then(
    () => true,
    () => false,
  )
}

/** Whether a file can be put at `path` without destroying another. Git would clear away whatever is in its way. */
async function isVacant(root: string, path: string): Promise<boolean> {
  for (let folder = dirname(path); folder !== '.'; folder = dirname(folder)) {
    const stats = await lstat(join(root, folder)).catch(() => undefined)
    if (stats && !stats.isDirectory()) return false
  }
  const stats = await lstat(join(root, path)).catch(() => undefined)
  if (!stats?.isDirectory()) return !stats
  const inside = await readdir(join(root, path), { recursive: true, withFileTypes: true }).catch(() => undefined)
  return inside?.every((entry) => entry.isDirectory()) ?? false
}

export function shadowSnapshots({ root, paths, env }: Project): Snapshots {
  const store = join(paths.project, 'snapshots')
  const sharedIndex = join(store, 'index')
  const pruneStamp = join(store, 'pruned')

  const git = (args: string[], { index, input, ...options }: StoreOptions = {}): Promise<string> =>
    runGit(args, {
      ...options,
      cwd: root,
      env: { PATH: env.PATH, GIT_DIR: store, GIT_WORK_TREE: root, GIT_INDEX_FILE: index, GIT_CONFIG_NOSYSTEM: '1' },
      settings: [`core.excludesFile=${join(root, '.git/info/exclude')}`, 'core.quotePath=false'],
      input: input?.map((line) => `${line}\0`).join(''),
    })
  const storeExists = (): boolean => existsSync(join(store, 'HEAD'))

  /** The files of an empty repository, written directly: that is safe when two processes do it at once. */
  async function createStore(): Promise<void> {
    if (storeExists()) return
    for (const folder of ['objects', 'refs', 'info']) await mkdir(join(store, folder), { recursive: true, mode: 0o700 })
    const ownData = isInside(root, paths.data) ? `/${relative(root, paths.data)}/\n` : ''
    await writeFile(join(store, 'info/exclude'), `node_modules/\n${ownData}`)
    await writeFile(join(store, 'info/attributes'), RAW_BYTES)
    await writeFile(pruneStamp, '')
    await writeFile(join(store, 'HEAD'), 'ref: refs/heads/main\n')
  }

  /** Each use has an index of its own, so that processes never wait for each other's lock. */
  async function withIndex<Value>(use: (index: string) => Promise<Value>): Promise<Value> {
    const index = `${sharedIndex}.${randomUUID()}`
    try {
      return await use(index)
    } finally {
      await rm(index, { force: true })
    }
  }

  async function storable(candidates: string[]): Promise<string[]> {
    const kept: string[] = []
    for (let start = 0; start < candidates.length; start += STAT_BATCH) {
      const batch = candidates.slice(start, start + STAT_BATCH)
      const verdicts = await Promise.all(batch.map((path) => isStorable(join(root, path))))
      kept.push(...batch.filter((_, at) => verdicts[at]))
    }
    return kept
  }

  async function remove(path: string): Promise<void> {
    await rm(join(root, path), { force: true })
    try {
      for (let folder = dirname(path); folder !== '.'; folder = dirname(folder)) await rmdir(join(root, folder))
    } catch {
      // The first folder that is not empty stays, with those above it.
    }
  }

  /** Brings the index up to date with the project's files, and stores them. */
  async function record(index: string, signal?: AbortSignal): Promise<string> {
    const listed = await git(['ls-files', '-z', '--others', '--modified', '--exclude-standard'], { index, signal })
    // A name that ends in a slash is a nested repository.
    const changed = splitRecords(listed).filter((path) => !path.endsWith('/'))
    if (changed.length > MAX_NEW_FILES)
      throw new Error(`the folder has more than ${MAX_NEW_FILES.toLocaleString('en')} files`)
    const kept = new Set(await storable(changed))
    if (kept.size > 0)
      await git(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], {
        index,
        input: [...kept],
        signal,
      })
    const standIns = changed.filter((path) => !kept.has(path)).map((path) => NOT_STORED + path)
    if (standIns.length > 0)
      await git(['update-index', '--replace', '-z', '--index-info'], { index, input: standIns, signal })
    return (await git(['write-tree'], { index, signal })).trim()
  }

  async function take(signal?: AbortSignal): Promise<string> {
    await createStore()
    return withIndex(async (index) => {
      // Starting from the last index spares Git from reading unchanged files. A link keeps its time, which Git needs.
      await link(sharedIndex, index).catch(() => {})
      const snapshot = await record(index, signal).catch(async () => {
        // Git refuses to update an entry whose file has become a folder, or whose folder has become a link.
        await rm(index, { force: true })
        return record(index, signal)
      })
      await markWanted(store, snapshot)
      await rename(index, sharedIndex).catch(() => {})
      return snapshot
    })
  }

  async function ignoredAmong(candidates: string[]): Promise<string[]> {
    // Without the `./`, Git reads a leading colon as the start of an option.
    const input = candidates.map((path) => `./${path}`)
    const listed = await git(['check-ignore', '--no-index', '-z', '--stdin'], { input, accept: 1 })
    return splitRecords(listed).map((path) => path.slice(2))
  }

  async function restore(snapshot: string, now: string, asked: string[], index: string): Promise<string[]> {
    await git(['read-tree', snapshot], { index })
    const entries = new Set(splitRecords(await git(['ls-files', '--stage', '-z'], { index })))
    const stored = new Set([...entries].map((entry) => entry.slice(entry.indexOf('\t') + 1)))
    const wanted = (await storable(asked)).filter((path) => !entries.has(NOT_STORED + path))
    const held = new Set(splitRecords(await git(['ls-tree', '-r', '-z', '--name-only', now])))
    const extra = wanted.filter((path) => !stored.has(path) && held.has(path))
    const isIgnoreFile = (path: string): boolean => basename(path) === '.gitignore'
    async function checkOut(paths: string[]): Promise<string[]> {
      const input: string[] = []
      for (const path of paths) if (held.has(path) || (await isVacant(root, path))) input.push(path)
      await git(['checkout-index', '--force', '-z', '--stdin'], { index, input })
      return input
    }

    // A file can be missing from the snapshot only because it was ignored then, and such a file must stay.
    for (const path of extra.filter(isIgnoreFile)) await remove(path)
    const ignoreFiles = await checkOut(wanted.filter((path) => stored.has(path) && isIgnoreFile(path)))
    const ignored = new Set(await ignoredAmong(extra))
    const removed = extra.filter((path) => !ignored.has(path))
    for (const path of removed) await remove(path)
    const others = await checkOut(wanted.filter((path) => stored.has(path) && !ignoreFiles.includes(path)))
    const gone = wanted.filter((path) => !stored.has(path) && !existsSync(join(root, path)))
    return [...new Set([...removed, ...gone, ...ignoreFiles, ...others])].sort()
  }

  async function prune(): Promise<void> {
    if (!storeExists()) return
    await writeFile(pruneStamp, '')
    const expiry = await markSessions(store, join(paths.project, 'sessions'))
    await git(['prune', `--expire=${expiry.toISOString()}`])
    await removeStrayIndexes(store, expiry)
  }

  return {
    root,
    take,
    has: (snapshot) => existsSync(objectPath(store, snapshot)),
    changedPaths: async (from, to) => splitRecords(await git(['diff-tree', '-r', '-z', '--name-only', from, to])),
    diff: (from, to, only) =>
      git(['--literal-pathspecs', 'diff-tree', '-p', '--no-color', from, to, '--', ...only.slice(0, MAX_DIFFED_FILES)]),
    restore: (snapshot, now, asked) => withIndex((index) => restore(snapshot, now, asked, index)),
    prune,
    async pruneIfDue() {
      const last = await stat(pruneStamp).catch(() => undefined)
      if (!last || Date.now() - last.mtimeMs > DAY_MS) await prune()
    },
  }
}
