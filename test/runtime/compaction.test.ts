import { expect, test } from 'vitest'
import { gate } from '../support/model-server.ts'
import { startRig } from '../support/rig.ts'
import { call, modelIs, saidIn, textsOf } from '../support/script.ts'

const modelOptions = { allowPrefixChange: true }
const OVERFLOW = {
  status: 400,
  body: { error: { code: 'context_length_exceeded', message: "This model's maximum context length is 100 tokens." } },
}
const isSummaryRequest = ({ system }) => system.startsWith('You summarize')

test('a filling window is summarized first, keeping the open request and the stored history', async () => {
  const long = { text: 'old answer '.repeat(2000) }
  const nearlyFull = { ...call('glob', { pattern: '*' }), usage: { input: 19_000, output: 10 } }
  const rig = await startRig({
    replies: [long, nearlyFull, 'THE SUMMARY'],
    config: modelIs({ limit: { context: 20_000 } }),
    modelOptions,
  })
  await rig.ask('First question')
  await rig.ask('Second question, word for word')

  const [, , summarizing, after] = rig.model.requests
  expect(isSummaryRequest(summarizing)).toBe(true)
  expect(saidIn(summarizing)).toContain('First question')
  expect(saidIn(after)).toMatch(/THE SUMMARY.*Second question, word for word/s)
  expect(JSON.stringify(after.body)).not.toContain('old answer')
  expect(after.messages.slice(-2).map(({ role }) => role)).toEqual(['assistant', 'tool'])
  expect(JSON.stringify(await rig.send('session.messages'))).toContain('old answer')
})

test('after an overflow error the turn is summarized and goes on', async () => {
  const rig = await startRig({ replies: ['An answer', OVERFLOW, OVERFLOW, 'THE SUMMARY', 'Carried on'], modelOptions })
  await rig.ask('First')
  await rig.ask('Second')
  expect(rig.model.requests.map(isSummaryRequest)).toEqual([false, false, true, true, false])
  expect(saidIn(rig.model.requests[4])).toMatch(/THE SUMMARY.*Second/s)
  expect(rig.state.lastTurn.outcome).toBe('completed')
})

test('a request that no summary can make fit fails, and does not loop', async () => {
  const rig = await startRig({ replies: () => OVERFLOW })
  await rig.ask('Too long')
  expect(rig.state.lastTurn.outcome).toBe('failed')
  expect(rig.model.requests).toHaveLength(2)
})

test.each([
  ['arrives', { text: 'THE SUMMARY' }],
  ['fails', { status: 400 }],
])('a steer and a follow-up during a summary that %s both arrive word for word', async (_, reply) => {
  const summary = gate()
  const rig = await startRig({ replies: ['An answer', { ...reply, hold: summary.wait }], modelOptions })
  await rig.ask('First')
  await rig.prompt('/compact keep the names', { kind: 'command' })
  expect(saidIn(await rig.model.request(1))).toContain('keep the names')
  expect((await rig.steer('Steered words')).status).toBe('accepted')
  await rig.prompt('Queued words')
  summary.open()
  await rig.idle()

  expect(rig.model.requests[1].aborted).toBe(false)
  expect(rig.model.requests.slice(2).map((request) => textsOf(request, 'user').at(-1).split('\n').at(-1))).toEqual([
    'Steered words',
    'Queued words',
  ])
  expect(saidIn(rig.model.requests[2]).includes('THE SUMMARY')).toBe('text' in reply)
})
