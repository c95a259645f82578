import { runGit } from './git.ts'

export interface Revision {
  commit: string
  /** No tracked file differs from the commit, and no file is both untracked and not ignored. */
  clean: boolean
}

/** The options override whatever the user's Git settings would hide. */
const STATUS = ['status', '--porcelain=v2', '--branch', '--untracked-files=normal', '--ignore-submodules=none']

/** `undefined` without Git, outside a repository, and before its first commit. */
export async function readRevision(cwd: string, env: NodeJS.ProcessEnv): Promise<Revision | undefined> {
  const status = await runGit(STATUS, { cwd, env, timeoutMs: 60_000 }).catch(() => '')
  const commit = /^# branch\.oid ([0-9a-f]+)$/m.exec(status)?.[1]
  return commit ? { commit, clean: !/^[^#\n]/m.test(status) } : undefined
}
