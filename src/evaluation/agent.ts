import { createInterface } from 'node:readline'
import { oneLine } from '../common/text.ts'
import { startChild } from '../process/child.ts'
import { drained } from '../process/drain.ts'
import { type Metrics, MetricsCollector } from './metrics.ts'
import type { Run } from './runs.ts'

export interface AgentOptions {
  cwd: string
  env: NodeJS.ProcessEnv
  timeoutMs: number
  signal: AbortSignal
}

export interface AgentResult {
  outcome: Run['outcome']
  metrics: Metrics
  /** Why it failed, for the person watching. It never enters a record. */
  cause?: string
}

/** Runs the coding process. Whichever way it ends, nothing that it started is left to race with the oracle. */
export async function runAgent([file = '', ...args]: string[], options: AgentOptions): Promise<AgentResult> {
  const child = await startChild(file, args, options)
  const collector = new MetricsCollector()
  let cause: string | undefined
  createInterface(child.stdout).on('line', (line) => collector.add(line))
  createInterface(child.stderr).on('line', (line) => {
    // Tiller's own messages have had keys removed. Nothing is known about other output.
    if (line.startsWith('tiller: ')) cause = oneLine(line, 300)
  })

  let stopped: 'timeout' | 'cancelled' | undefined
  const stop = (reason: typeof stopped): void => {
    stopped ??= reason
    void child.end()
  }
  const cancel = (): void => stop('cancelled')
  const timer = setTimeout(stop, options.timeoutMs, 'timeout')
  options.signal.addEventListener('abort', cancel)
  if (options.signal.aborted) cancel()
  const { exitCode, signal } = await child.exited
  clearTimeout(timer)
  options.signal.removeEventListener('abort', cancel)
  await Promise.all([child.end(), drained(child.stdout), drained(child.stderr)])
  child.unref()

  const outcome = stopped ?? (exitCode === 0 ? 'completed' : 'failed')
  const metrics = collector.totals(stopped !== undefined || signal !== undefined)
  return { outcome, metrics, cause: outcome === 'failed' ? (cause ?? `ended with ${exitCode ?? signal}`) : undefined }
}
