import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { onTestFinished } from 'vitest'

/** A network between a client and a server on loopback, which the test can cut, or stall on its way back. */
export async function startRelay(target) {
  const pairs = new Set()
  let down = false
  const server = createServer((near) => {
    if (down) return near.destroy()
    const far = connect(new URL(target).port, '127.0.0.1')
    const pair = { near, far }
    pairs.add(pair)
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on('error', () => to.destroy()).pipe(to)
      from.on('close', () => pairs.delete(pair) && to.end())
    }
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const relay = {
    url: `http://127.0.0.1:${server.address().port}`,
    cut() {
      down = true
      for (const { near, far } of [...pairs]) for (const socket of [near, far]) socket.destroy()
    },
    mend() {
      down = false
    },
    /** Stops reading what the server sends on the open connections, and returns the function that goes on. */
    stall() {
      const stalled = [...pairs]
      for (const { near, far } of stalled) far.unpipe(near)
      return () => stalled.map(({ near, far }) => far.pipe(near))
    },
  }
  onTestFinished(() => {
    relay.cut()
    server.close()
  })
  return relay
}
