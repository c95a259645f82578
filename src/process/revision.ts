import { runCommand } from './run.ts'

export interface Revision {
  commit: string
  /** No tracked file differs from the commit, and no file is both untracked and not ignored. */
  clean: boolean
}

/** The options override whatever the user's Git settings would hide, and leave the index alone. */
const STATUS = [
  '--no-optional-locks',
  '-c',
  'core.fsmonitor=false',
  'status',
  '--porcelain=v2',
  '--branch',
  '--untracked-files=normal',
  '--ignore-submodules=none',
]

/** `undefined` without Git, outside a repository, and before its first commit. */
export async function readRevision(cwd: string, env: NodeJS.ProcessEnv): Promise<Revision | undefined> {
  const status = await runCommand('git', STATUS, { cwd, env, timeoutMs: 60_000 }).catch(() => undefined)
  if (status?.exitCode !== 0) return undefined
  const commit = /^# branch\.oid ([0-9a-f]+)$/m.exec(status.stdout)?.[1]
  return commit ? { commit, clean: !/^[^#\n]/m.test(status.stdout) } : undefined
}
