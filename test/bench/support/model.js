import { on, once } from 'node:events'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { patiently } from './patience.js'

const USAGE = { prompt_tokens: 1000, completion_tokens: 10, total_tokens: 1010 }

/** A request that has arrived whole, with the means to answer it. `say` and `call` return when they were sent. */
function exchange(bytes, response, number) {
  const at = performance.now()
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  const send = (choice, more) => {
    const chunk = { id: `reply_${number}`, model: 'coder', choices: [{ index: 0, ...choice }], ...more }
    response.write(`data: ${JSON.stringify(chunk)}\n\n`)
  }
  function finish(delta, reason) {
    const sentAt = performance.now()
    send({ delta: { role: 'assistant', ...delta } })
    send({ delta: {}, finish_reason: reason }, { usage: USAGE })
    response.end('data: [DONE]\n\n')
    return sentAt
  }
  return {
    at,
    bytes,
    json: () => JSON.parse(bytes),
    say: (content) => finish({ content }, 'stop'),
    call(name, input) {
      const call = { name, arguments: JSON.stringify(input) }
      const calls = [{ index: 0, id: `call_${number}`, type: 'function', function: call }]
      return finish({ tool_calls: calls }, 'tool_calls')
    },
    /** Keeps to the clock however slowly the agent reads, and leaves the reply open. */
    async stream(chunks, perSecond) {
      const start = performance.now()
      for (const [index, content] of chunks.entries()) {
        const early = start + (index * 1000) / perSecond - performance.now()
        if (early > 0) await sleep(early)
        if (response.destroyed || response.writableEnded) return
        send({ delta: { content } })
      }
    },
  }
}

/** A Chat Completions server on loopback. A scenario takes each request with `next`, and answers it. */
export async function startModel() {
  let count = 0
  const server = createServer({ noDelay: true }, async (incoming, response) => {
    const bytes = await buffer(incoming).catch(() => undefined)
    if (!bytes || !incoming.url.endsWith('/chat/completions')) return response.writeHead(404).end()
    const request = exchange(bytes, response, ++count)
    // A request with no tools is on the side, such as for a title.
    if (bytes.includes('"tools":')) server.emit('step', request)
    else request.say('Benchmark')
  })
  const steps = on(server, 'step')
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    next: async () => (await patiently(steps.next(), () => 'No request reached the model.')).value[0],
    close: () => server.close().closeAllConnections(),
  }
}
