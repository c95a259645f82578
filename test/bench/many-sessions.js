// How long a steer takes over HTTP while 50 sessions stream at once. Build first; it prints JSON, and fails over budget.
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'
import { quantile } from 'simple-statistics'
import { createClient } from '../../dist/sdk.js'

const SESSIONS = 50
const STEERS = 300
const DELTA_EVERY_MS = 20
const STEER_EVERY_MS = 40
const BUDGET_MS = 100
const GIVE_UP_AFTER_MS = 120_000
const PASSWORD = 'benchmark-password'
const DELTA = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: 'word ' } }] })}\n\n`

/** A model that never finishes. `arrival(marker)` resolves at the first request that holds the marker. */
async function startModel() {
  const waiting = new Map()
  const server = createServer({ noDelay: true }, async (request, response) => {
    for (const [marker] of (await text(request).catch(() => '')).matchAll(/marker-\d+/g)) waiting.get(marker)?.()
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    const timer = setInterval(() => (response.destroyed ? clearInterval(timer) : response.write(DELTA)), DELTA_EVERY_MS)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    arrival: (marker) => new Promise((resolve) => waiting.set(marker, resolve)),
    close: () => server.close().closeAllConnections(),
  }
}

function startTiller(folder, baseURL) {
  const models = { coder: { limit: { context: 1_000_000 } } }
  const config = {
    model: 'mock/coder',
    provider: { mock: { protocol: 'openai-compatible', options: { baseURL }, models } },
  }
  return execa('node', [join(import.meta.dirname, '../../dist/cli.js'), 'serve', '--port', '0'], {
    cwd: folder,
    extendEnv: false,
    timeout: GIVE_UP_AFTER_MS,
    stderr: 'inherit',
    env: {
      PATH: process.env.PATH,
      HOME: folder,
      TILLER_SERVER_PASSWORD: PASSWORD,
      TILLER_CONFIG_CONTENT: JSON.stringify(config),
    },
  })
}

function summary(samples) {
  const at = (share) => Number(quantile(samples, share).toFixed(1))
  return { p50: at(0.5), p95: at(0.95), max: at(1) }
}

async function measure(client, model) {
  let markers = 0
  const sessions = []
  while (sessions.length < SESSIONS) {
    const { id: sessionID } = await client.session.create()
    const marker = `marker-${markers++}`
    await Promise.all([
      model.arrival(marker),
      client.session.promptAsync({ sessionID, parts: [{ type: 'text', text: marker }] }),
    ])
    sessions.push({ sessionID, expectedGeneration: (await client.session.steering({ sessionID })).generation })
  }

  async function steer(session) {
    const marker = `marker-${markers++}`
    const start = performance.now()
    const arrived = model.arrival(marker).then(() => performance.now() - start)
    const receipt = await client.session.steer({ ...session, clientID: marker, text: marker, delivery: 'now' })
    if (receipt.status === 'rejected') throw new Error(`A steer was rejected: ${receipt.reason}`)
    return { receiptMs: performance.now() - start, modelMs: await arrived }
  }

  let deltas = 0
  const watching = new AbortController()
  const watcher = (async () => {
    for await (const { type } of client.events({ signal: watching.signal })) if (type === 'message.part.delta') deltas++
  })().catch((error) => {
    if (!watching.signal.aborted) throw error
  })
  const start = performance.now()
  // Steers leave on a schedule, so that a slow one does not spare the server the next.
  const samples = await Promise.all(
    Array.from({ length: STEERS }, (_, index) =>
      sleep(index * STEER_EVERY_MS).then(() => steer(sessions[index % SESSIONS])),
    ),
  )
  const deltasPerSecond = Math.round((deltas * 1000) / (performance.now() - start))
  watching.abort()
  await watcher
  return {
    sessions: Object.keys(await client.session.status()).length,
    steers: STEERS,
    deltasPerSecond,
    steerToReceiptMs: summary(samples.map(({ receiptMs }) => receiptMs)),
    steerToModelMs: summary(samples.map(({ modelMs }) => modelMs)),
  }
}

const folder = mkdtempSync(join(tmpdir(), 'tiller-bench-'))
const model = await startModel()
const tiller = startTiller(folder, model.url)
try {
  const [line] = await once(createInterface({ input: tiller.readable() }), 'line')
  const result = await measure(createClient({ baseUrl: line.replace('listening on ', ''), password: PASSWORD }), model)
  console.log(JSON.stringify(result))
  if (Math.max(result.steerToReceiptMs.p95, result.steerToModelMs.p95) > BUDGET_MS) process.exitCode = 1
} finally {
  tiller.kill()
  await tiller
  model.close()
  rmSync(folder, { recursive: true, force: true })
}
