import { createParser } from 'eventsource-parser'
import { Failure } from '../failure.ts'
import type { BodyFilter } from '../http.ts'

const MAX_EVENT_CHARS = 64 * 1024 * 1024

function parseEvent<Event>(data: string): Event {
  try {
    return JSON.parse(data) ?? {}
  } catch {
    throw new Failure(`an event is not JSON: ${data}`)
  }
}

/** Lets `mend` change each event in place before the SDK, which rejects any that is irregular, reads it. */
export function mendingEvents<Event>(mend: (event: Event) => void): BodyFilter {
  return (write, end) => {
    const parser = createParser({
      maxBufferSize: MAX_EVENT_CHARS,
      onEvent({ data }) {
        if (data.trim() === '[DONE]') return end()
        if (!data.trim()) return
        const event = parseEvent<Event>(data)
        mend(event)
        write(`data: ${JSON.stringify(event)}\n\n`)
      },
    })
    return (text) => parser.feed(text)
  }
}
