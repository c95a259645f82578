// A Git repository of Tiller's own, whose work tree is the project. The user's repository is never opened.
import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { link, lstat, mkdir, rename, rm, rmdir, writeFile } from 'node:fs/promises'
import { basename, dirname, join, relative } from 'node:path'
import { isInside } from '../common/paths.ts'
import type { Project } from '../protocol/project.ts'
import type { Snapshots } from '../protocol/snapshots.ts'

const MAX_FILE_BYTES = 20 * 1024 * 1024
const MAX_NEW_FILES = 200_000
const STAT_BATCH = 500
/** Stands for a file that is too large to store, so that it does not count as missing. This kind of entry needs no object. */
const TOO_LARGE = `160000 ${'1'.repeat(40)} 0\t`
/** No attribute of the project may change a byte on the way in or out. */
const RAW_BYTES = '* -text -filter -ident -working-tree-encoding\n'

interface GitOptions {
  index?: string
  input?: string[]
  signal?: AbortSignal
  /** An exit code besides 0 that is no failure. */
  accept?: number
}

const splitPaths = (output: string): string[] => output.split('\0').filter(Boolean)

export function shadowSnapshots({ root, paths, env }: Project): Snapshots {
  const store = join(paths.project, 'snapshots')
  const sharedIndex = join(store, 'index')

  async function git(args: string[], { index, input, signal, accept }: GitOptions = {}): Promise<string> {
    const { execa } = await import('execa')
    const settings = ['-c', `core.excludesFile=${join(root, '.git/info/exclude')}`, '-c', 'core.quotePath=false']
    const result = await execa('git', [...settings, ...args], {
      cwd: root,
      extendEnv: false,
      env: { PATH: env.PATH, GIT_DIR: store, GIT_WORK_TREE: root, GIT_INDEX_FILE: index, GIT_CONFIG_NOSYSTEM: '1' },
      input: input?.map((path) => `${path}\0`).join('') ?? '',
      cancelSignal: signal,
      stripFinalNewline: false,
      reject: false,
    })
    if (!result.failed || (accept && result.exitCode === accept)) return result.stdout
    throw new Error(result.code === 'ENOENT' ? 'Git is not installed' : result.stderr || result.shortMessage)
  }

  /** The files of an empty repository, written directly: that is safe when two processes do it at once. */
  async function createStore(): Promise<void> {
    if (existsSync(join(store, 'HEAD'))) return
    for (const folder of ['objects', 'refs', 'info']) await mkdir(join(store, folder), { recursive: true, mode: 0o700 })
    const ownData = isInside(root, paths.data) ? `/${relative(root, paths.data)}/\n` : ''
    await writeFile(join(store, 'info/exclude'), `node_modules/\n${ownData}`)
    await writeFile(join(store, 'info/attributes'), RAW_BYTES)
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

  async function smallEnough(candidates: string[]): Promise<string[]> {
    const kept: string[] = []
    for (let start = 0; start < candidates.length; start += STAT_BATCH) {
      const batch = candidates.slice(start, start + STAT_BATCH)
      const stats = await Promise.all(batch.map((path) => lstat(join(root, path)).catch(() => undefined)))
      kept.push(...batch.filter((_, at) => (stats[at]?.size ?? 0) <= MAX_FILE_BYTES))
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

  return {
    root,
    async take(signal) {
      await createStore()
      return withIndex(async (index) => {
        // Starting from the last index spares Git from reading unchanged files. A link keeps its time, which Git needs.
        await link(sharedIndex, index).catch(() => {})
        const listed = await git(['ls-files', '-z', '--others', '--modified', '--exclude-standard'], { index, signal })
        // A name that ends in a slash is a nested repository.
        const changed = splitPaths(listed).filter((path) => !path.endsWith('/'))
        if (changed.length > MAX_NEW_FILES)
          throw new Error(`the folder has more than ${MAX_NEW_FILES.toLocaleString('en')} files`)
        const input = await smallEnough(changed)
        if (input.length > 0)
          await git(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { index, input, signal })
        const small = new Set(input)
        const large = changed.filter((path) => !small.has(path)).map((path) => TOO_LARGE + path)
        if (large.length > 0)
          await git(['update-index', '--replace', '-z', '--index-info'], { index, input: large, signal })
        const tree = await git(['write-tree'], { index, signal })
        await rename(index, sharedIndex).catch(() => {})
        return tree.trim()
      })
    },
    changedPaths: async (from, to) => splitPaths(await git(['diff-tree', '-r', '-z', '--name-only', from, to])),
    diff: (from, to, only) =>
      git(['--literal-pathspecs', 'diff-tree', '-p', '--no-color', from, to, '--', ...only.slice(0, 2000)]),
    restore: (snapshot, asked) =>
      withIndex(async (index) => {
        await git(['read-tree', snapshot], { index })
        const entries = new Set(splitPaths(await git(['ls-files', '--stage', '-z'], { index })))
        const stored = new Set([...entries].map((entry) => entry.slice(entry.indexOf('\t') + 1)))
        const wanted = (await smallEnough(asked)).filter((path) => !entries.has(TOO_LARGE + path))
        const extra = wanted.filter((path) => !stored.has(path))
        const rules = (path: string): boolean => basename(path) === '.gitignore'
        const checkOut = (input: string[]): Promise<string> =>
          git(['checkout-index', '--force', '-z', '--stdin'], { index, input })

        // A file can be missing from the snapshot only because it was ignored then, and such a file must stay.
        for (const path of extra.filter(rules)) await remove(path)
        await checkOut(wanted.filter((path) => stored.has(path) && rules(path)))
        const ignored = new Set(
          splitPaths(await git(['check-ignore', '--no-index', '-z', '--stdin'], { input: extra, accept: 1 })),
        )
        for (const path of extra) if (!ignored.has(path)) await remove(path)
        await checkOut(wanted.filter((path) => stored.has(path)))
        return wanted.filter((path) => !ignored.has(path))
      }),
  }
}
