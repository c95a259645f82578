import { expect, test } from 'vitest'
import { createClient } from '../../src/sdk/index.ts'
import { gate } from '../support/model-server.ts'
import { startRelay } from '../support/relay.ts'
import { listenTo, PASSWORD, startServed, startTurn, streaming } from '../support/served.ts'

const through = (relay) => createClient({ baseUrl: relay.url, password: PASSWORD })

test('the stream tells the whole of a steered turn', async () => {
  const finish = gate()
  const served = await startServed({ replies: [streaming(finish.wait), 'Steered.'] })
  const stream = await listenTo(served.client)
  const generation = await startTurn(served)
  await served.steer(generation, 'Go left')
  finish.open()
  await expect.poll(() => stream.of('session.status').at(-1).status.type).toBe('idle')

  expect(stream.events[0].type).toBe('server.connected')
  expect(stream.of('session.status').map(({ status }) => status)).toEqual([
    { type: 'busy', generation },
    { type: 'idle' },
  ])
  expect(
    stream
      .of('message.part.delta')
      .map(({ delta }) => delta)
      .join(''),
  ).toBe('Working on it.Steered.')
  expect(stream.of('steering.updated').map(({ receipt }) => receipt.status)).toEqual(['accepted', 'applied'])
  expect([...new Set(stream.of('queue.updated').map(({ item }) => item.status))]).toEqual([
    'queued',
    'running',
    'completed',
  ])
  expect(stream.of('turn.ended')).toMatchObject([{ outcome: 'completed' }])
  const messages = await served.client.session.messages({ sessionID: served.sessionID })
  expect(stream.of('message.updated').map(({ info }) => info)).toEqual(messages.map(({ info }) => info))
  expect(stream.of('message.part.updated').map(({ part }) => part)).toEqual(messages.flatMap(({ parts }) => parts))
})

test('a broken stream resumes with no gap or repeat, as does one started from any id', async () => {
  const finish = gate()
  const served = await startServed({ replies: [streaming(finish.wait)] })
  const relay = await startRelay(served.url)
  const [steady, broken] = await Promise.all([listenTo(served.client), listenTo(through(relay))])
  await startTurn(served)
  await broken.first('message.part.delta')
  relay.cut()
  finish.open()
  await expect.poll(() => steady.of('session.status').at(-1).status.type).toBe('idle')
  expect(broken.of('turn.ended')).toEqual([])
  relay.mend()
  await expect.poll(() => broken.events).toEqual(steady.events)

  for (const [index, { id }] of steady.events.slice(0, -1).entries()) {
    const resumed = await listenTo(served.client, { lastEventID: id })
    await expect.poll(() => resumed.events).toEqual(steady.events.slice(index + 1))
  }
})

test('an id that this process never gave is answered with a reset', async () => {
  const { client } = await startServed()
  const [{ id }] = (await listenTo(client)).events
  for (const lastEventID of ['0123456789ab-1', `${id}999`, 'nonsense']) {
    const { events } = await listenTo(client, { lastEventID })
    expect(events).toEqual([{ id, type: 'server.reset', properties: { reason: 'unknown_id' } }])
  }
})

test('a client that stops reading holds up nothing, and is told what it missed', async () => {
  const served = await startServed({ replies: [streaming(), streaming()] })
  const relay = await startRelay(served.url)
  const slow = await listenTo(through(relay))
  const goOn = relay.stall()
  const generation = await startTurn(served)
  for (let count = 0; count < 12; count++) await served.prompt('x'.repeat(3_000_000))
  const receipt = await served.steer(generation, 'Still here', { delivery: 'now' })
  expect(await served.client.waitForReceipt(receipt)).toMatchObject({ status: 'applied' })

  goOn()
  expect(await slow.first('server.reset')).toEqual({ reason: 'expired' })
  await served.client.session.create()
  await slow.first('session.created')
  const late = await listenTo(served.client, { lastEventID: slow.events[0].id })
  expect(late.events[0]).toMatchObject({ type: 'server.reset', properties: { reason: 'expired' } })
})

test('the iterator gives up on a server that stays away', async () => {
  const relay = await startRelay((await startServed()).url)
  const events = through(relay).events({ reconnectForMs: 100 })
  await events.next()
  relay.cut()
  await expect(events.next()).rejects.toMatchObject({ status: 0, code: 'unreachable' })
})

test('a title is announced, whether the first message or a rename gives it', async () => {
  const served = await startServed()
  const stream = await listenTo(served.client)
  await served.prompt('Add retries')
  await served.client.session.rename({ sessionID: served.sessionID, title: 'Retries' })
  await expect.poll(() => stream.of('session.renamed').map(({ title }) => title)).toEqual(['Add retries', 'Retries'])
})
