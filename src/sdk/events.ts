import type { ServerEvent } from '../protocol/http/events.ts'
import { backOff } from './backoff.ts'
import { ApiError, type Connection, type RequestOptions } from './connection.ts'

export interface StreamOptions extends RequestOptions {
  /** How long to keep trying after the connection is lost. The default is a minute. */
  reconnectForMs?: number
}

export interface EventOptions extends StreamOptions {
  /** Start after the event that had this `id`. */
  lastEventID?: string
}

export type StreamedEvent = ServerEvent & { id: string }

/** No answer, or a proxy's word that the server behind it is away. */
export const isOutage = (error: unknown): boolean =>
  error instanceof ApiError && (error.status === 0 || error.status > 500)

/** Unless the server was `reached` before, a failure to connect is a mistake to report, and no outage to wait out. */
export async function* streamEvents(
  connection: Connection,
  { lastEventID, reconnectForMs = 60_000, signal }: EventOptions,
  reached = false,
): AsyncGenerator<StreamedEvent, never> {
  let position = lastEventID
  let connected = reached
  let giveUpAt = 0
  for (let failures = 0; ; failures++) {
    try {
      const headers = position ? { 'last-event-id': position } : undefined
      for await (const frame of connection.stream('/event', { headers, signal })) {
        connected = true
        failures = 0
        if (!frame?.id) continue
        position = frame.id
        yield { ...(frame.data as ServerEvent), id: frame.id }
      }
    } catch (error) {
      if (connected) giveUpAt = Date.now() + reconnectForMs
      connected = false
      if (!isOutage(error) || Date.now() >= giveUpAt) throw error
      await backOff(failures, signal)
    }
  }
}
