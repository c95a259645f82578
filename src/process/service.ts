import type { Readable, Writable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { startChild } from './child.ts'
import { drained } from './drain.ts'

const LAST_WORDS_CHARS = 300
const GOODBYE_MS = 200

/** A long-lived program that Tiller talks to over its standard streams: an MCP server or a language server. */
export interface Service {
  stdin: Writable
  stdout: Readable
  /** How it ended, with the end of its stderr. Never rejects. */
  ended: Promise<string>
  /** Closes its input, which asks it to leave, and soon after ends its whole tree. */
  stop(): Promise<void>
  /** Lets Tiller exit while it is running. It is then killed. */
  unref(): void
}

export async function startService(
  [file = '', ...args]: string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
): Promise<Service> {
  const child = await startChild(file, args, { cwd, env, stdin: true })
  const stdin = child.stdin as Writable
  // A broken pipe means that it has ended, which `ended` reports.
  stdin.on('error', () => {})
  let lastWords = ''
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    lastWords = (lastWords + text).slice(-LAST_WORDS_CHARS)
  })
  const ended = child.exited.then(async ({ exitCode, signal }) => {
    await Promise.all([drained(child.stdout), drained(child.stderr), child.end()])
    const how = signal ? `it was ended by ${signal}` : `it exited with code ${exitCode}`
    return [how, lastWords.trim()].filter(Boolean).join(': ')
  })
  return {
    stdin,
    stdout: child.stdout,
    ended,
    unref: child.unref,
    async stop() {
      stdin.end()
      await Promise.race([child.exited, sleep(GOODBYE_MS, undefined, { ref: false })])
      await child.end()
    },
  }
}
