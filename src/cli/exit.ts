import { withoutSecrets } from '../common/secrets.ts'
import { printable } from '../common/text.ts'
import { messageOf, TillerError } from '../protocol/errors.ts'

export const EXIT = { done: 0, failed: 1, usage: 2, cancelled: 130 } as const

/** Prints the failure as one message, and returns the exit code for it. */
export function reportFailure(error: unknown): number {
  const text = process.env.TILLER_DEBUG && error instanceof Error ? (error.stack ?? error.message) : messageOf(error)
  process.stderr.write(`tiller: ${printable(withoutSecrets(text))}\n`)
  const isUsage = error instanceof TillerError && ['config', 'invalid', 'not_found'].includes(error.kind)
  return isUsage ? EXIT.usage : EXIT.failed
}
