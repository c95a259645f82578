import type { Socket } from 'node:net'
import type { Readable, Writable } from 'node:stream'
import { codeOf, TillerError } from '../protocol/errors.ts'
import { commandEnvironment } from './environment.ts'
import { prepareReaper, reapOnExit } from './reaper.ts'
import { endTree } from './tree.ts'

export interface ChildOptions {
  cwd: string
  /** Usually `project.env`. Editors and pagers are turned off in it. */
  env: NodeJS.ProcessEnv
  /** Without this, the child reads from /dev/null. */
  stdin?: boolean
}

export interface Exit {
  /** Absent when a signal ended it. */
  exitCode?: number
  signal?: NodeJS.Signals
}

export interface Child {
  pid: number
  stdin: Writable | null
  /** Start reading these at once: output that nobody listens to is dropped. */
  stdout: Readable
  stderr: Readable
  /** The child itself has ended; what it started may live on and hold its output open. Never rejects. */
  exited: Promise<Exit>
  /** Ends it and all it has started. */
  end(): Promise<void>
  /** Lets Tiller exit while it, or something it started, is still running. That is then killed. */
  unref(): void
}

const START_FAILURES: Record<string, string> = {
  ENOENT: 'the program or its working folder does not exist',
  EACCES: 'it is not executable',
  E2BIG: 'the command is longer than the system allows',
}

export const loadExeca = (): Promise<typeof import('execa')> => import('execa')

/** Starts a program in a session and process group of its own, so it has no terminal to take keys from. */
export async function startChild(file: string, args: string[], options: ChildOptions): Promise<Child> {
  const { execa } = await loadExeca()
  prepareReaper()
  const subprocess = execa(file, args, {
    cwd: options.cwd,
    env: commandEnvironment(options.env),
    extendEnv: false,
    stdin: options.stdin ? 'pipe' : 'ignore',
    detached: true,
    buffer: false,
    reject: false,
  })
  const { pid, stdin, stdout, stderr } = subprocess
  if (pid === undefined) {
    const failure = await subprocess
    const code = codeOf(failure)
    throw new TillerError(
      'failed',
      `Cannot start ${file}: ${START_FAILURES[code ?? ''] ?? failure.originalMessage}`,
      code,
    )
  }
  const exited = new Promise<Exit>((resolve) => {
    subprocess.once('exit', (code, signal) => resolve({ exitCode: code ?? undefined, signal: signal ?? undefined }))
  })
  reapOnExit(pid, exited)
  let ending: Promise<void> | undefined
  return {
    pid,
    stdin,
    stdout,
    stderr,
    exited,
    end: () => (ending ??= endTree(pid)),
    unref() {
      subprocess.unref()
      for (const stream of [stdin, stdout, stderr]) (stream as Socket | null)?.unref()
    },
  }
}
