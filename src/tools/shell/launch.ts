import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { type Child, startChild } from '../../process/child.ts'
import { findProgram } from '../../process/find-program.ts'
import { sandboxPrefix, sandboxProblem } from '../../process/sandbox.ts'
import type { Project } from '../../protocol/project.ts'
import type { Session } from '../../protocol/session.ts'

/**
 * Node gives a child sockets, on which `> /dev/stderr` fails, so the output goes through a real pipe. Whatever the
 * command leaves running holds that pipe open, so its exit status is reported apart, on the wrapper's stderr.
 */
const WRAPPER = `{ ("$@") 3>&-; echo "exit $?" >&3; } 3>&2 2>&1 | { trap '' TERM; command -p cat; }`

export type Launch = (command: string, session: Session, stdin: boolean) => Promise<Child>

export const outputFolder = (session: Session): string => join(session.folder, 'output')

export function createLauncher(project: Project): Launch {
  const { env, config } = project
  let sandboxWorks = false
  let bash: string | undefined

  async function confinement(session: Session): Promise<string[]> {
    if ((config.sandbox ?? 'full-access') === 'full-access') return []
    const problem = sandboxWorks ? undefined : await sandboxProblem(env)
    if (problem) {
      throw new Error(
        `The command was not run, because the ${config.sandbox} sandbox cannot be had: ${problem}. The user can mend that, or start Tiller with --sandbox full-access.`,
      )
    }
    sandboxWorks = true
    const scratch = join(session.folder, 'tmp')
    mkdirSync(scratch, { recursive: true, mode: 0o700 })
    return sandboxPrefix(project, { directory: session.directory, scratch, output: outputFolder(session) })
  }

  return async (command, session, stdin) => {
    if (command.includes('\0')) throw new Error('A command cannot hold a NUL character.')
    bash ??= findProgram('bash', env) ?? findProgram('bash', {})
    // When its input is a socket, bash takes itself for a remote shell and reads ~/.bashrc.
    const shell = bash ? [bash, '--norc'] : ['/bin/sh']
    const args = ['-c', WRAPPER, 'sh', ...(await confinement(session)), ...shell, '-c', '--', command, 'bash']
    return startChild('/bin/sh', args, { cwd: session.directory, env: { ...env, PWD: session.directory }, stdin })
  }
}

/** The command's exit code, as soon as it has one; `undefined` when a signal ended the wrapper first. */
export function exitCodeOf(child: Child): Promise<number | undefined> {
  return new Promise((resolve) => {
    child.stderr.on('data', (report: Buffer) => {
      const code = /^exit (\d+)$/m.exec(report.toString())?.[1]
      if (code) resolve(Number(code))
    })
    child.stderr.once('close', () => resolve(undefined))
  })
}
