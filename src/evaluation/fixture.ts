import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { runGit } from '../process/git.ts'
import { codeOf, TillerError } from '../protocol/errors.ts'
import type { Task } from './manifest.ts'

/** The user's hooks, signing keys and line-end settings must not shape a fixture. */
const PLAIN_GIT = {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Tiller',
  GIT_AUTHOR_EMAIL: 'tiller@localhost',
  GIT_COMMITTER_NAME: 'Tiller',
  GIT_COMMITTER_EMAIL: 'tiller@localhost',
}

const git = (cwd: string, ...args: string[]): Promise<string> =>
  runGit(args, { cwd, env: { PATH: process.env.PATH, ...PLAIN_GIT } })

async function writeFiles(directory: string, files: Task['files'], field: string): Promise<void> {
  for (const [index, { path, content }] of files.entries()) {
    try {
      await mkdir(dirname(join(directory, path)), { recursive: true })
      await writeFile(join(directory, path), content, { flag: 'wx' })
    } catch (error) {
      const code = codeOf(error) ?? ''
      const clashes = ['EEXIST', 'ENOTDIR', 'EISDIR'].includes(code)
      const cause = clashes ? 'clashes with another file or folder' : `cannot be written (${code})`
      throw new TillerError('invalid', `${field}.files.${index}.path: ${path} ${cause}`)
    }
  }
}

/** Runs `work` in a new Git repository that holds the task's files, and removes it afterwards. */
export async function withFixture<Result>(
  task: Task,
  field: string,
  work: (directory: string) => Promise<Result>,
): Promise<Result> {
  const directory = await realpath(await mkdtemp(join(tmpdir(), 'tiller-eval-')))
  try {
    await writeFiles(directory, task.files, field)
    await git(directory, 'init', '--quiet', '--template=')
    await git(directory, 'add', '--all', '--force')
    await git(directory, 'commit', '--quiet', '--allow-empty', '--message', 'Fixture')
    return await work(directory)
  } finally {
    // An attempt may leave something that cannot be removed, which is no reason to lose its record.
    await rm(directory, { recursive: true, force: true, maxRetries: 3 }).catch(() => {})
  }
}

/** Undoes whatever has been written since the fixture was made. */
export async function restoreFixture(directory: string): Promise<void> {
  await git(directory, 'reset', '--quiet', '--hard')
  await git(directory, 'clean', '--quiet', '--force', '-dx')
}
