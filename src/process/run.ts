import type { Readable } from 'node:stream'
import { type Exit, startChild } from './child.ts'
import { drained } from './drain.ts'

const DEFAULT_MAX_BYTES = 16 * 1024 * 1024

export interface RunOptions {
  cwd: string
  env: NodeJS.ProcessEnv
  input?: string | Uint8Array
  timeoutMs?: number
  signal?: AbortSignal
  /** How much of each stream is kept; 16 MiB unless given. */
  maxBytes?: number
}

export interface RunResult extends Exit {
  stdout: string
  stderr: string
  timedOut: boolean
  cancelled: boolean
  /** Output past `maxBytes` was dropped. */
  truncated: boolean
}

function collect(stream: Readable, maxBytes: number): () => { text: string; truncated: boolean } {
  const chunks: Buffer[] = []
  let size = 0
  stream.on('data', (chunk: Buffer) => {
    if (size < maxBytes) chunks.push(chunk)
    size += chunk.length
  })
  return () => ({ text: Buffer.concat(chunks, Math.min(size, maxBytes)).toString(), truncated: size > maxBytes })
}

/** Runs a program to its end. It throws only when that cannot start; a timeout or an abort ends its whole tree. */
export async function runCommand(file: string, args: string[], options: RunOptions): Promise<RunResult> {
  const { cwd, env, input, timeoutMs, signal, maxBytes = DEFAULT_MAX_BYTES } = options
  if (signal?.aborted) return { stdout: '', stderr: '', timedOut: false, cancelled: true, truncated: false }
  const child = await startChild(file, args, { cwd, env, stdin: input !== undefined })
  const [stdout, stderr] = [collect(child.stdout, maxBytes), collect(child.stderr, maxBytes)]
  child.stdin?.end(input)

  let stopped: 'timeout' | 'abort' | undefined
  const stop = (reason: typeof stopped): void => {
    stopped ??= reason
    void child.end()
  }
  const abort = (): void => stop('abort')
  const timer = timeoutMs === undefined ? undefined : setTimeout(stop, timeoutMs, 'timeout')
  if (signal?.aborted) abort()
  signal?.addEventListener('abort', abort)

  const exit = await child.exited
  clearTimeout(timer)
  signal?.removeEventListener('abort', abort)
  await Promise.all([drained(child.stdout), drained(child.stderr), stopped && child.end()])
  child.unref()
  const [out, error] = [stdout(), stderr()]
  return {
    ...exit,
    stdout: out.text,
    stderr: error.text,
    timedOut: stopped === 'timeout',
    cancelled: stopped === 'abort',
    truncated: out.truncated || error.truncated,
  }
}
