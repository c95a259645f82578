import type { ServerResponse } from 'node:http'
import { HEARTBEAT_MS } from '../protocol/http/shapes.ts'

export const frameOf = (data: unknown, id?: string): string =>
  `${id ? `id: ${id}\n` : ''}data: ${JSON.stringify(data)}\n\n`

export const isOpen = (response: ServerResponse): boolean => !response.writableEnded && !response.destroyed

/** Makes `response` an event stream, which lasts until the client leaves or the server is `closing`. */
export function startStream(response: ServerResponse, closing: AbortSignal, onClose: () => void): void {
  // The client may have left while its project was being opened.
  if (!isOpen(response)) {
    queueMicrotask(onClose)
    return
  }
  const headers = { 'content-type': 'text/event-stream', 'cache-control': 'no-store', 'x-accel-buffering': 'no' }
  response.writeHead(200, headers).flushHeaders()
  const heartbeat = setInterval(() => {
    if (isOpen(response) && !response.writableNeedDrain) response.write(':\n\n')
  }, HEARTBEAT_MS)
  const end = (): void => void response.end()
  closing.addEventListener('abort', end)
  response.once('close', () => {
    clearInterval(heartbeat)
    closing.removeEventListener('abort', end)
    onClose()
  })
}
