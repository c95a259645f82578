import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ask, scripted, user } from './harness.ts'

const delta = (change) => ({ choices: [{ delta: change }] })
const STOP = { choices: [{ delta: {}, finish_reason: 'stop' }] }
const piece = (index, id, name, text) => ({ index, id, function: { name, arguments: text } })
const streamOf = (pieces) => ({ raw: [...pieces.map((each) => delta({ tool_calls: [each].flat() })), STOP] })
const A = '{"filePath":"a"}'
const B = '{"filePath":"b"}'
const [HEAD, TAIL] = [A.slice(0, 5), A.slice(5)]

test.each([
  ['no ids', [piece(0, null, 'read', A), piece(1, null, 'read', B)]],
  ['no indexes', [piece(null, 'x', 'read', HEAD), piece(null, null, null, TAIL), piece(null, 'y', 'read', B)]],
  ['neither', [[piece(null, null, 'read', A), piece(null, null, 'read', B)]]],
  ['one id twice', [piece(0, 'x', 'read', A), piece(1, 'x', 'read', B)]],
  ['one index twice', [piece(0, 'x', 'read', A), piece(0, 'y', 'read', ''), piece(0, null, null, B)]],
  ['one id and index twice', [piece(0, 'x', 'read', A), piece(0, 'x', 'read', ''), piece(0, null, null, B)]],
  ['a late id and name', [piece(0, null, null, HEAD), piece(0, 'x', 'read', TAIL), piece(1, 'y', 'read', B)]],
  ['a late index', [piece(null, 'x', 'read', HEAD), piece(0, '', '', TAIL), piece(1, 'y', 'read', B)]],
  ['a new id on each piece', [piece(0, 'x', 'read', HEAD), piece(0, 'y', null, TAIL), piece(1, 'z', 'read', B)]],
  ['a new index on each piece', [piece(0, 'x', 'read', HEAD), piece(1, 'x', null, TAIL), piece(2, 'y', 'read', B)]],
  [
    'echoed names',
    [piece(0, 'x', 'read', HEAD), piece(0, 'x', 'read', TAIL), piece(0, 'x', 'read', ''), piece(1, 'y', 'read', B)],
  ],
  ['interleaving', [piece(3, 'x', 'read', HEAD), piece(4, 'y', 'read', B), piece(3, null, null, TAIL)]],
  ['empty lists', [[], piece(0, 'x', 'read', A), [], [null], [{ index: 5 }], piece(1, 'y', 'read', B)]],
  ['objects for arguments', [piece(0, 1, 'read', JSON.parse(A)), piece(1, 2, 'read', JSON.parse(B))]],
  ['arguments encoded twice', [piece(0, 'x', 'read', JSON.stringify(A)), piece(1, 'y', 'read', B)]],
  ['an opening {}', [piece(0, 'x', 'read', '{}'), piece(0, null, null, A), piece(1, 'y', 'read', B)]],
])('a call stream with %s gives distinct, valid calls', async (_, pieces) => {
  const { model } = await scripted([streamOf(pieces)])
  const { calls, finish } = await ask(model)
  expect(calls.map(({ tool, input, malformed }) => [tool, input, malformed])).toEqual([
    ['read', { filePath: 'a' }, undefined],
    ['read', { filePath: 'b' }, undefined],
  ])
  expect(calls[0].callID).not.toBe(calls[1].callID)
  expect(finish.reason).toBe('tool-calls')
})

test('any stream of fragments ends in calls that can be sent back', async () => {
  const { server, model } = await scripted([])
  const fragment = fc
    .tuple(
      fc.constantFrom(undefined, null, 0, 1),
      fc.constantFrom(undefined, '', 'x', 'y'),
      fc.constantFrom(undefined, '', 'read', 'glob'),
      fc.constantFrom(undefined, '', A, HEAD, TAIL, '[1]', 'null', 7),
    )
    .map((fields) => piece(...fields))
  const property = fc.asyncProperty(fc.array(fragment), async (pieces) => {
    server.push(streamOf(pieces))
    const { calls, assistant, results } = await ask(model)
    expect(new Set(calls.map(({ callID }) => callID)).size).toBe(calls.length)
    expect((await ask(model, [user('hi'), assistant, results])).text).toBe('done')
  })
  await fc.assert(property, { seed: 1, numRuns: 50 })
})

test('arguments that are not JSON make a call that says so', async () => {
  const { model } = await scripted([streamOf([piece(0, 'x', 'read', "{filePath: 'a'"), piece(1, 'y', 'list', '')])])
  const { calls } = await ask(model)
  expect(calls[0]).toMatchObject({ input: {}, malformed: expect.stringContaining("{filePath: 'a'") })
  expect(calls[1]).toEqual({ type: 'call', callID: 'y', tool: 'list', input: {} })
})

test('an id from an earlier step is not used again', async () => {
  const { model } = await scripted(() => streamOf([piece(0, 'call_0', 'read', A)]))
  const first = await ask(model)
  const second = await ask(model, [user('hi'), first.assistant, first.results])
  expect(first.calls[0].callID).toBe('call_0')
  expect(second.calls[0].callID).toMatch(/^[a-z0-9]{9}$/)
})

test('reasoning and signatures go back in the fields that they came in', async () => {
  const extra_content = { google: { thought_signature: 'sig' } }
  const detail = (more) => [{ type: 'reasoning.text', index: 0, ...more }]
  const raw = [
    delta({ reasoning: 'look ', reasoning_details: detail({ text: 'look ' }) }),
    delta({ reasoning: 'first', reasoning_details: detail({ text: 'first', signature: 'signed' }) }),
    delta({ tool_calls: [{ ...piece(0, 'x', 'read', A), extra_content }] }),
    STOP,
  ]
  const { server, model } = await scripted([{ raw }])
  const first = await ask(model)
  await ask(model, [user('hi'), { ...first.assistant, stale: true }, first.results])
  expect(server.requests[1].body.messages[2]).toEqual({
    role: 'assistant',
    content: null,
    reasoning: 'look first',
    reasoning_details: detail({ text: 'look first', signature: 'signed' }),
    tool_calls: [{ id: 'x', type: 'function', function: { name: 'read', arguments: A }, extra_content }],
  })
})

function strictTemplate({ messages }) {
  if (messages.length === 1) return { calls: [{ tool: 'read' }] }
  const before = messages.find(({ role }, at) => role !== 'assistant' && messages[at + 1]?.role === 'user')
  return before ? { status: 400, body: { message: `Unexpected role 'user' after role '${before.role}'` } } : 'ok'
}

test.each([
  ['once it has refused', 'coder', 4],
  ['from the start when its name gives it away', 'devstral-small', 3],
])('a template with strict roles gets a bridge and merged user text %s', async (_, id, requests) => {
  const { server, model } = await scripted(strictTemplate, { id, allowPrefixChange: true })
  const first = await ask(model)
  const steered = [user('hi'), first.assistant, first.results, user('one'), user('two')]
  await ask(model, steered)
  await ask(model, steered)
  expect(server.requests).toHaveLength(requests)
  const [, , result, bridge, steers] = server.requests.at(-1).messages
  expect([result.role, bridge.role, steers]).toEqual(['tool', 'assistant', { role: 'user', text: 'one\n\ntwo' }])
  expect(result.callID).toBe(server.requests.at(-1).messages[1].calls[0].id)
})

test('fields that a server forbids are left out after its first refusal', async () => {
  const forbid = (field) => ({ status: 422, body: { detail: [{ type: 'extra_forbidden', loc: ['body', field] }] } })
  const { server, model } = await scripted(({ body }) => {
    if (body.stream_options) return forbid('stream_options')
    return body.messages[2]?.reasoning_content ? forbid('reasoning_content') : { reasoning: 'hm', text: 'ok' }
  })
  const first = await ask(model)
  expect((await ask(model, [user('hi'), first.assistant, user('more')])).text).toBe('ok')
  expect(server.requests).toHaveLength(4)
})

test('a server that wants reasoning on every reply gets it on one that a steer cut short', async () => {
  const message = 'The `reasoning_content` in the thinking mode must be passed back to the API.'
  const { model } = await scripted(({ body }) =>
    body.messages[2].reasoning_content ? 'ok' : { status: 400, body: { error: { message } } },
  )
  const cutShort = { role: 'assistant', model: model.info.ref, content: [{ type: 'text', text: 'I will' }] }
  expect((await ask(model, [user('hi'), cutShort, user('stop')])).text).toBe('ok')
})

test('the output limit goes under the name that the server asks for', async () => {
  const message = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
  const { server, model } = await scripted(
    ({ body }) => (body.max_tokens ? { status: 400, body: { message } } : 'ok'),
    {
      settings: { limit: { output: 500 } },
    },
  )
  await ask(model)
  expect(server.requests[1].body.max_completion_tokens).toBe(500)
})

test("Mistral's thinking chunks go back as chunks", async () => {
  const thinking = { type: 'thinking', thinking: [{ type: 'text', text: 'hm' }] }
  const { server, model } = await scripted([{ raw: [delta({ content: [thinking] }), delta({ content: 'ok' }), STOP] }])
  await ask(model, [user('hi'), (await ask(model)).assistant, user('more')])
  const content = [thinking, { type: 'text', text: 'ok' }]
  expect(server.requests[1].body.messages[2]).toEqual({ role: 'assistant', content })
})
