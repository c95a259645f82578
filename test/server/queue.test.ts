import { expect, test } from 'vitest'
import { gate } from '../support/model-server.ts'
import { HOOK, hookEntered, releaseHook, sentTo, startServed, startTurn, streaming } from '../support/served.ts'

const FILE = { type: 'file', mime: 'text/plain', url: 'data:,notes' }

test('steering a row cancels it in the same request, and records where it went', async () => {
  const finish = gate()
  const served = await startServed({ replies: [streaming(finish.wait)] })
  const generation = await startTurn(served)
  const row = await served.http('POST', `/session/${served.sessionID}/prompt_async?followup=true`, {
    parts: [{ type: 'text', text: 'Add a test' }],
  })
  expect(row).toMatchObject({ status: 202, body: { kind: 'followup', status: 'queued', position: 0 } })

  expect(await served.http('POST', `/task-queue/${row.body.id}/steer`)).toMatchObject({
    status: 200,
    body: {
      item: { status: 'cancelled', payload: { steeredInto: generation, steeredAt: expect.any(Number) } },
      receipt: { status: 'accepted', generation },
    },
  })
  finish.open()
  await served.idle()
  expect(await sentTo(served.model, 1)).toContain('Add a test')
  expect(served.model.requests).toHaveLength(2)
  expect(await served.rows('cancelled')).toMatchObject([{ id: row.body.id }])
  await expect(served.client.taskQueue.retry({ taskID: row.body.id })).rejects.toMatchObject({ status: 409 })
})

test('attachments, other kinds, settled rows and long texts cannot be steered', async () => {
  const served = await startServed({ replies: [streaming()] })
  const { taskQueue } = served.client
  await startTurn(served)
  const rows = [
    await served.prompt('', { parts: [{ type: 'text', text: 'See' }, FILE] }),
    await served.prompt('ls', { kind: 'shell' }),
    await served.prompt('x'.repeat(16_001)),
    await taskQueue.cancel({ taskID: (await served.prompt('Never mind')).id }),
  ]
  for (const row of rows) {
    await expect(taskQueue.steer({ taskID: row.id })).rejects.toMatchObject({ status: 400 })
    expect((await taskQueue.get({ taskID: row.id })).status).toBe(row.status)
  }
  const longest = await served.prompt('😀'.repeat(16_000))
  expect((await taskQueue.steer({ taskID: longest.id })).receipt.status).toBe('accepted')
})

test('a row that changes state in the middle of the request is a conflict', async () => {
  const served = await startServed({ replies: [streaming()], config: HOOK })
  await startTurn(served)
  const { id: taskID } = await served.prompt('SLOW row')
  const steered = served.http('POST', `/task-queue/${taskID}/steer`)
  await hookEntered(served)
  await served.client.taskQueue.cancel({ taskID })
  releaseHook(served)
  expect((await steered).status).toBe(409)
  expect((await served.steering()).receipts).toEqual([])
})

test('with no active generation the row stays as it is, and send-now runs it', async () => {
  const served = await startServed({ replies: [streaming()] })
  const { taskQueue, session } = served.client
  await startTurn(served)
  const { id: taskID } = await served.prompt('Later')
  await session.abort({ sessionID: served.sessionID })
  const item = await taskQueue.get({ taskID })

  expect(await taskQueue.steer({ taskID })).toEqual({ item, receipt: null, reason: 'generation_not_active' })
  await taskQueue.sendNow({ taskID })
  expect(await sentTo(served.model, 1)).toContain('Later')
})

test('rows are edited, moved, paused and retried, and run in the order that results', async () => {
  const finish = gate()
  const served = await startServed({ replies: [streaming(finish.wait)] })
  const { taskQueue, session } = served.client
  await startTurn(served)
  const rows = {}
  for (const text of 'ABCDE') rows[text] = { taskID: (await served.prompt(text)).id }

  await taskQueue.edit({ ...rows.A, text: 'A, edited' })
  await taskQueue.reorder({ ...rows.C, position: 0 })
  expect(await taskQueue.sendNow(rows.D)).toMatchObject({ status: 'queued', position: 0 })
  await expect(taskQueue.resume(rows.B)).rejects.toMatchObject({ status: 409 })
  await taskQueue.pause(rows.B)
  await taskQueue.resume(rows.B)
  await taskQueue.pause(rows.B)
  await taskQueue.cancel(rows.E)
  await expect(taskQueue.pause(rows.E)).rejects.toMatchObject({ status: 409 })
  await taskQueue.retry(rows.E)
  expect(served.model.requests).toHaveLength(1)
  finish.open()
  await served.idle()
  await session.resume({ sessionID: served.sessionID })
  await served.idle()
  expect(await served.userTexts()).toEqual(['Start', 'D', 'C', 'A, edited', 'E', 'B'])
})

test('promotion stops at the first row that cannot be steered', async () => {
  const served = await startServed({ replies: [streaming()] })
  await startTurn(served)
  await served.prompt('A')
  const barrier = await served.prompt('', { parts: [FILE] })
  await served.prompt('C')
  expect(await served.client.session.promote({ sessionID: served.sessionID })).toMatchObject({
    receipts: [{ status: 'accepted' }],
    stoppedAt: { id: barrier.id },
  })
})
