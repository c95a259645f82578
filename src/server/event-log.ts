// A client is only a position in the log, so a slow one costs no memory and holds up no turn.
import { randomBytes } from 'node:crypto'
import type { ServerResponse } from 'node:http'
import type { ServerEvent } from '../protocol/http/events.ts'
import { frameOf, isOpen, startStream } from './sse.ts'

const RETAINED_CHARS = 16 * 1024 * 1024
const BATCH_CHARS = 64 * 1024

/** The latest events of one project, numbered from 1. */
export class EventLog {
  /** Tells this log's ids from those of an earlier process or another project. */
  private readonly epoch = randomBytes(6).toString('hex')
  private readonly frames = new Map<number, string>()
  private readonly clients = new Set<() => void>()
  private oldest = 1
  private newest = 0
  private size = 0
  private unoffered = 0

  append(event: ServerEvent): void {
    this.newest++
    const frame = this.frameAtEnd(event)
    this.frames.set(this.newest, frame)
    this.size += frame.length
    // Events that arrive together leave in one write, but a burst must not push out what nobody was offered yet.
    if (this.unoffered === 0) setImmediate(() => this.offer())
    this.unoffered += frame.length
    if (this.unoffered > BATCH_CHARS) this.offer()
    while (this.size > RETAINED_CHARS) {
      this.size -= this.frames.get(this.oldest)?.length ?? 0
      this.frames.delete(this.oldest++)
    }
  }

  /** Sends every event after `lastEventID`, as fast as the client reads them, or else says that it cannot. */
  stream(response: ServerResponse, lastEventID: string | undefined, closing: AbortSignal): void {
    const resumeAfter = this.numberOf(lastEventID)
    let sent = resumeAfter ?? this.newest
    const catchUp = (): void => {
      while (sent < this.newest && isOpen(response) && !response.writableNeedDrain) {
        const frame = this.frames.get(sent + 1)
        sent = frame ? sent + 1 : this.newest
        response.write(frame ?? this.frameAtEnd({ type: 'server.reset', properties: { reason: 'expired' } }))
      }
    }
    startStream(response, closing, () => this.clients.delete(catchUp))
    if (resumeAfter === undefined) {
      const opening: ServerEvent = lastEventID
        ? { type: 'server.reset', properties: { reason: 'unknown_id' } }
        : { type: 'server.connected', properties: {} }
      response.write(this.frameAtEnd(opening))
    }
    this.clients.add(catchUp)
    response.on('drain', catchUp)
    catchUp()
  }

  private offer(): void {
    this.unoffered = 0
    for (const catchUp of this.clients) catchUp()
  }

  private frameAtEnd(event: ServerEvent): string {
    return frameOf(event, `${this.epoch}-${this.newest}`)
  }

  private numberOf(id = ''): number | undefined {
    const [, epoch, digits] = /^(\w+)-(\d+)$/.exec(id) ?? []
    return epoch === this.epoch && Number(digits) <= this.newest ? Number(digits) : undefined
  }
}
