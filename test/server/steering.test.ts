import { randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import { gate } from '../support/model-server.ts'
import {
  HOOK,
  hookEntered,
  releaseHook,
  sentTo,
  sessionOn,
  startServed,
  startTurn,
  streaming,
} from '../support/served.ts'

test('a steer at the finish line waits for the step, and gets one more', async () => {
  const finish = gate()
  const served = await startServed({ replies: [streaming(finish.wait)] })
  const { client, sessionID, model } = served
  expect(await served.steering()).toEqual({ generation: null, receipts: [] })
  const generation = await startTurn(served)

  const receipt = await served.steer(generation, '  Keep the signature.\n', { clientID: 'fix_1' })
  expect(receipt).toEqual({ sessionID, generation, clientID: 'fix_1', status: 'accepted' })
  const settled = client.waitForReceipt(receipt)
  finish.open()

  const { status, messageID } = await settled
  expect(status).toBe('applied')
  expect(await sentTo(model, 1)).toContain('Keep the signature.')
  expect(model.requests[0].aborted).toBe(false)
  const message = (await client.session.messages({ sessionID })).find(({ info }) => info.id === messageID)
  expect(message).toMatchObject({ info: { role: 'user', origin: 'steer' }, parts: [{ text: 'Keep the signature.' }] })
  expect(await client.waitForReceipt(receipt)).toMatchObject({ status: 'applied', messageID })
})

test('delivery "now" ends the request that is streaming', async () => {
  const served = await startServed({ replies: [streaming()] })
  await served.steer(await startTurn(served), 'Use tabs.', { delivery: 'now' })
  expect(await sentTo(served.model, 1)).toContain('Use tabs.')
  await expect.poll(() => served.model.requests[0].aborted).toBe(true)
})

test.each(['a cancel', 'an error'])('%s rejects a pending steer, whose text waits in the queue', async (cause) => {
  const fail = gate()
  const served = await startServed({ replies: [{ hold: fail.wait, status: 401 }] })
  const receipt = await served.steer(await startTurn(served), 'Too late')
  if (cause === 'an error') fail.open()
  else expect(await served.client.session.abort({ sessionID: served.sessionID })).toBe(true)

  expect(await served.client.waitForReceipt(receipt)).toMatchObject({
    status: 'rejected',
    reason: 'generation_ended_before_application',
  })
  expect(await served.rows('paused')).toMatchObject([{ payload: { text: 'Too late' } }])
  expect(await served.userTexts()).toEqual(['Start'])
})

test('an old generation cannot steer the next, even from inside a slow hook', async () => {
  const finish = gate()
  const served = await startServed({ replies: [streaming(finish.wait), streaming()], config: HOOK })
  const old = await startTurn(served)
  const slow = served.steer(old, 'SLOW one')
  await hookEntered(served)
  finish.open()
  await served.idle()
  expect(await startTurn(served, 'Next')).not.toBe(old)
  releaseHook(served)

  const rejected = { status: 'rejected', reason: 'generation_not_active' }
  expect(await slow).toMatchObject(rejected)
  expect(await served.steer(old, 'Stale')).toMatchObject(rejected)
  expect(await served.rows('paused')).toEqual([])
})

test("a hook's veto is a receipt that says why", async () => {
  const served = await startServed({ replies: [streaming()], config: HOOK })
  expect(await served.steer(await startTurn(served), 'VETO this')).toMatchObject({
    status: 'rejected',
    reason: 'admission_rejected',
    detail: expect.stringContaining('not on my watch'),
  })
})

test('the same retry gets the receipt as it now stands, and another body is a conflict', async () => {
  const finish = gate()
  const served = await startServed({ replies: [streaming(finish.wait)] })
  const generation = await startTurn(served)
  const send = (text) => served.steer(generation, text, { clientID: 'once' })
  expect(await send('A')).toEqual(await send('A'))
  await expect(send('B')).rejects.toMatchObject({ status: 409, code: 'client_id_conflict' })
  finish.open()
  await served.idle()
  expect(await send('A')).toMatchObject({ status: 'applied' })
  expect(await served.userTexts()).toEqual(['Start', 'A'])
})

test('a 33rd pending steer is refused until one is withdrawn, and an applied one is final', async () => {
  const finish = gate()
  const served = await startServed({ replies: [streaming(finish.wait)] })
  const generation = await startTurn(served)
  const withdraw = (clientID) => served.client.session.withdraw({ sessionID: served.sessionID, clientID })
  for (let index = 0; index < 32; index++) await served.steer(generation, `Steer ${index}`)
  await expect(served.steer(generation, 'Extra')).rejects.toMatchObject({ status: 409 })
  expect(await withdraw('steer_0')).toMatchObject({ status: 'rejected', reason: 'withdrawn' })
  expect(await served.steer(generation, 'Extra')).toMatchObject({ status: 'accepted' })
  finish.open()
  await served.idle()

  const kept = Array.from({ length: 31 }, (_, index) => `Steer ${index + 1}`)
  expect(await served.userTexts()).toEqual(['Start', ...kept, 'Extra'])
  await expect(withdraw('steer_1')).rejects.toMatchObject({ status: 409 })
  await expect(withdraw('never_sent')).rejects.toMatchObject({ status: 404 })
})

test('the latest 256 receipts are listed, and an older client id is still known', async () => {
  const served = await startServed()
  const generation = randomUUID()
  for (let index = 0; index < 260; index++) await served.steer(generation, 'Anyone there?')
  const { receipts } = await served.steering()
  expect([receipts.length, receipts[0].clientID, receipts.at(-1).clientID]).toEqual([256, 'steer_4', 'steer_259'])
  await expect(served.steer(generation, 'Other', { clientID: 'steer_0' })).rejects.toMatchObject({ status: 409 })
})

test('two clients that send the same prompt and the same steer deliver each once', async () => {
  const finish = gate()
  const served = await startServed({ replies: [streaming(finish.wait)] })
  const both = [served, await sessionOn(served.url, served.sessionID)]
  const rows = await Promise.all(both.map((each) => each.prompt('Start', { messageID: 'shared' })))
  expect(rows[0].id).toBe(rows[1].id)
  await served.model.request(0)
  const { generation } = await served.steering()
  await Promise.all(both.map((each) => each.steer(generation, 'Shared', { clientID: 'shared' })))
  await Promise.all(both.map((each, index) => each.steer(generation, `Own ${index}`, { clientID: `own_${index}` })))
  finish.open()
  await served.idle()
  expect((await served.userTexts()).sort()).toEqual(['Own 0', 'Own 1', 'Shared', 'Start'])
  expect(served.model.requests).toHaveLength(2)
})
