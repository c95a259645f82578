import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { codeOf } from '../protocol/errors.ts'
import { type RunOptions, runCommand } from './run.ts'

/** A repository's own settings must not choose a program for Tiller to run. */
const NO_HOOKS = ['core.hooksPath=/dev/null', 'core.fsmonitor=false']
/** Enough for a listing of several hundred thousand files. */
const MAX_OUTPUT_BYTES = 128 * 1024 * 1024

export interface GitOptions extends Omit<RunOptions, 'maxBytes'> {
  /** `key=value` settings that go over the repository's. */
  settings?: string[]
  /** An exit code besides 0 that is no failure. */
  accept?: number
}

export const isInRepository = (folder: string): boolean =>
  existsSync(join(folder, '.git')) || (folder !== dirname(folder) && isInRepository(dirname(folder)))

/** The records of what Git prints with `-z`. */
export const splitRecords = (output: string): string[] => output.split('\0').filter(Boolean)

/** Runs Git for Tiller's own ends, and returns all that it printed. A command that only looks leaves the index alone. */
export async function runGit(args: string[], { settings = [], accept = 0, ...options }: GitOptions): Promise<string> {
  const flags = ['--no-optional-locks', ...[...NO_HOOKS, ...settings].flatMap((setting) => ['-c', setting])]
  const { exitCode, stdout, stderr, truncated } = await runCommand('git', [...flags, ...args], {
    ...options,
    maxBytes: MAX_OUTPUT_BYTES,
  }).catch((error: unknown) => {
    throw codeOf(error) === 'ENOENT' ? new Error('Git is not installed') : error
  })
  options.signal?.throwIfAborted()
  if ((exitCode === 0 || exitCode === accept) && !truncated) return stdout
  const subcommand = args.find((arg) => !arg.startsWith('-'))
  throw new Error(`git ${subcommand} failed: ${truncated ? 'it printed more than 128 MiB' : stderr.trim()}`)
}
