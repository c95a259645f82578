import { plural } from '../common/text.ts'
import type { Endpoint } from './endpoint.ts'
import { explain, type Failure } from './failure.ts'

const MAX_RETRIES = 6
/** When nothing listens, the cause is nearly always a wrong address or a server that was not started. */
const MAX_RETRIES_WITHOUT_SERVER = 2
const FIRST_DELAY_MS = 500
const MAX_BACKOFF_MS = 30_000
const MAX_REQUESTED_WAIT_MS = 15 * 60_000

/** How long to wait before another attempt. Throws the error for the user when there is to be none. */
export function delayAfter(failure: Failure, retries: number, endpoint: Endpoint): number {
  const usualLimit = failure.foundNoServer ? MAX_RETRIES_WITHOUT_SERVER : MAX_RETRIES
  const { maxRetries = usualLimit, retryDelayMs = FIRST_DELAY_MS } = endpoint.config.options ?? {}
  if (failure.reason !== 'unavailable') throw explain(failure, endpoint)
  if (retries >= maxRetries) throw explain(failure, endpoint, `Gave up after ${plural(retries + 1, 'attempt')}.`)
  const requested = failure.retryAfterMs
  if (requested === undefined) {
    // The jitter keeps parallel subagents from coming back together.
    return Math.min(retryDelayMs * 2 ** retries * (1 + Math.random() / 4), Math.max(MAX_BACKOFF_MS, retryDelayMs))
  }
  if (requested <= MAX_REQUESTED_WAIT_MS) return requested
  throw explain(failure, endpoint, `It asks for a wait of ${plural(Math.ceil(requested / 60_000), 'minute')}.`)
}
