import { join } from 'node:path'
import type { Child } from '../../process/child.ts'
import { drained } from '../../process/drain.ts'
import { messageOf } from '../../protocol/errors.ts'
import { newID } from '../../protocol/ids.ts'
import type { Project } from '../../protocol/project.ts'
import type { Session } from '../../protocol/session.ts'
import type { Job, ToolResult } from '../../protocol/tool.ts'
import { createLauncher, exitCodeOf, type Launch, outputFolder } from './launch.ts'
import { Output } from './output.ts'

const PROGRESS_INTERVAL_MS = 100
/** No real command says this much, and reading it would keep a core busy until the timeout. */
const FLOOD_BYTES = 512 * 1024 * 1024

export interface StartOptions {
  session: Session
  /** Without it, the command may run until it is stopped. */
  timeoutMs?: number
  /** Lifts the timeout when it aborts. */
  untimed?: AbortSignal
  /** Keeps its input open for `write`. Otherwise it reads from /dev/null. */
  stdin?: boolean
  /** Gets the last lines of output, at most ten times a second. */
  progress?(tail: string): void
}

export interface Shell {
  /** Asks for no permission. The result's `record` has `exitCode`, unless the command was stopped or never started. */
  start(command: string, options: StartOptions): Job
}

interface Stop {
  summary: string
  text: string
  outcome: 'error' | 'interrupted'
  timedOut?: true
}

const STOPPED: Stop = { outcome: 'interrupted', summary: 'stopped', text: 'The command was stopped.' }
const FLOODED: Stop = { outcome: 'error', summary: 'too much output', text: 'Stopped after 512 MiB of output.' }

const timedOut = (timeoutMs: number): Stop => ({
  outcome: 'error',
  timedOut: true,
  summary: `timed out after ${timeoutMs / 1000}s`,
  text: `The command timed out after ${timeoutMs} ms and was stopped. Give it a longer timeout, or use run_in_background.`,
})

function resultOf(output: string, exitCode: number | undefined, stop: Stop | undefined): ToolResult {
  const closedBy = (note: string): string => `${output && `${output.trimEnd()}\n`}[${note}]`
  if (stop || exitCode === undefined) {
    const { outcome, summary, text, timedOut } = stop ?? STOPPED
    return { outcome, summary, text: closedBy(text), record: { timedOut } }
  }
  if (exitCode === 0) return { summary: 'exit 0', text: output, record: { exitCode } }
  return {
    outcome: 'error',
    summary: `exit ${exitCode}`,
    text: closedBy(`exit code ${exitCode}`),
    record: { exitCode },
  }
}

function startJob(launch: Launch, command: string, options: StartOptions): Job {
  const { session, timeoutMs, untimed, stdin = false, progress } = options
  const output = new Output(join(outputFolder(session), `${newID('prt')}.log`))
  const started = launch(command, session, stdin)
  const withChild = (use: (child: Child) => unknown): void => void started.then(use, () => {})
  let stopped: Stop | undefined
  const stop = (reason: Stop): void => {
    stopped ??= reason
    withChild((child) => child.end())
  }

  async function watch(child: Child): Promise<ToolResult> {
    let running = true
    let report: NodeJS.Timeout | undefined
    child.stdout.on('data', (chunk: Buffer) => {
      // What a finished command left running is still read, so that it neither blocks nor dies of a broken pipe.
      if (running) output.add(chunk)
      else output.size += chunk.length
      if (output.size > FLOOD_BYTES && !stopped) stop(FLOODED)
      if (!running || !progress) return
      report ??= setTimeout(() => {
        report = undefined
        progress(output.recent())
      }, PROGRESS_INTERVAL_MS)
    })
    const deadline =
      timeoutMs === undefined ? undefined : setTimeout(() => untimed?.aborted || stop(timedOut(timeoutMs)), timeoutMs)
    const exitCode = await exitCodeOf(child)
    clearTimeout(deadline)
    await drained(child.stdout)
    if (stopped) await child.end()
    running = false
    clearTimeout(report)
    child.stdin?.end()
    child.unref()
    return resultOf(output.read(), exitCode, stopped)
  }

  let inputOpen = stdin
  return {
    kind: 'shell',
    title: command,
    done: started
      .then(watch)
      .catch((error: unknown) => ({ outcome: 'error', summary: 'not run', text: messageOf(error) })),
    read: () => output.read(),
    write(input, eof) {
      if (!inputOpen)
        throw new Error('Its input is closed. Only a command started with run_in_background takes input, until eof.')
      inputOpen = !eof
      withChild((child) => (eof ? child.stdin?.end(input) : child.stdin?.write(input)))
    },
    stop: () => stop(STOPPED),
  }
}

export function createShell(project: Project): Shell {
  const launch = createLauncher(project)
  return { start: (command, options) => startJob(launch, command, options) }
}
