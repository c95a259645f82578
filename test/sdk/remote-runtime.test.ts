import { expect, onTestFinished, test } from 'vitest'
import { RemoteRuntime } from '../../src/sdk/remote/runtime.ts'
import { gate } from '../support/model-server.ts'
import { startRelay } from '../support/relay.ts'
import { attachClient } from '../support/rig.ts'
import { PASSWORD, sentTo, startServed, startTurn, streaming } from '../support/served.ts'

async function attached(replies) {
  const served = await startServed({ replies })
  const relay = await startRelay(served.url)
  const runtime = await RemoteRuntime.connect(async () => ({ baseUrl: relay.url, password: PASSWORD }))
  onTestFinished(() => runtime.close())
  const remote = await attachClient(runtime, served.sessionID)
  const connections = () => remote.events.filter(({ type }) => type === 'connection').map(({ connected }) => connected)
  return { served, relay, remote, connections }
}

test("a command's events come before its result, and its errors keep their kind", async () => {
  const { served, remote } = await attached([streaming()])
  await remote.prompt('Start')
  expect(remote.state.turn).toBeDefined()
  await served.model.request(0)
  await remote.steer('Go left')
  expect(await sentTo(served.model, 1)).toContain('Go left')
  await expect(remote.steer('')).rejects.toMatchObject({ name: 'TillerError', kind: 'invalid' })
  await expect(remote.runtime.watch('ses_none', () => {})).rejects.toMatchObject({ kind: 'not_found' })
})

test('prompts keep the order in which they were sent', async () => {
  const { served, remote } = await attached([streaming()])
  await startTurn(served)
  const texts = ['x'.repeat(2_000_000), 'B', 'C']
  await Promise.all(texts.map((text) => remote.prompt(text)))
  expect((await served.rows('queued')).map(({ title }) => title[0])).toEqual(['x', 'B', 'C'])
})

test('while away it says so and refuses commands, and then catches up from a snapshot', async () => {
  const finish = gate()
  const { served, relay, remote, connections } = await attached([streaming(finish.wait)])
  await startTurn(served)
  relay.cut()
  await expect.poll(connections).toEqual([false])
  await expect(remote.prompt('Lost?')).rejects.toMatchObject({ kind: 'unreachable' })
  finish.open()
  await served.idle()

  relay.mend()
  await expect.poll(connections).toEqual([false, true])
  expect(remote.state.messages).toEqual(await served.runtime.send('session.messages', { sessionID: served.sessionID }))
  await remote.ask('Back')
  expect(await served.userTexts()).toEqual(['Start', 'Back'])
})

test('a row that was being edited runs once its editor is gone', async () => {
  const finish = gate()
  const { served, relay, remote } = await attached([streaming(finish.wait)])
  await startTurn(served)
  const { id } = await remote.prompt('Held')
  await remote.runtime.send('queue.hold', { id, held: true })
  finish.open()
  await served.idle()
  expect(served.model.requests).toHaveLength(1)
  relay.cut()
  expect(await sentTo(served.model, 1)).toContain('Held')
})

test('a client that falls far behind is cut off, and comes back whole', async () => {
  const { served, relay, remote, connections } = await attached([streaming()])
  await startTurn(served)
  const goOn = relay.stall()
  for (let count = 0; count < 8; count++) await served.prompt('x'.repeat(3_000_000))
  goOn()
  await expect.poll(connections).toEqual([false, true])
  expect(remote.state.queue).toHaveLength(8)
})
