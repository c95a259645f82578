import { LLMock } from '@copilotkit/aimock'
import { expect, onTestFinished, test } from 'vitest'
import { ask, modelsIn, user } from './harness.ts'

// An independent reading of the four protocols, against mistakes that the adapters and the scripted server might share.
test.each([
  ['openai-compatible', '/v1', 'coder'],
  ['anthropic', '', 'claude-sonnet-5-5'],
  ['openai', '/v1', 'gpt-6.1-sol'],
  ['google', '', 'gemini-3.8-flash'],
])('%s gets through a rate limit, a call and an answer', async (protocol, path, id) => {
  const mock = new LLMock({ port: 0, host: '127.0.0.1', chunkSize: 4 })
  const answered = ({ messages }) => messages.some(({ role, content }) => role === 'tool' && /contents/.test(content))
  mock.on({ predicate: answered }, { content: 'It exports nothing.', reasoning: 'It is empty.' })
  mock.on({ userMessage: 'hi' }, { toolCalls: [{ name: 'read', arguments: '{"filePath":"a.ts"}' }] })
  await mock.start()
  onTestFinished(() => mock.stop())
  mock.nextRequestError(429, { message: 'Slow down' })

  const provider = { mock: { protocol, options: { baseURL: mock.url + path, apiKey: 'key', retryDelayMs: 1 } } }
  const model = await (await modelsIn({ config: { provider } })).resolve(`mock/${id}`)
  const first = await ask(model)
  expect(first).toMatchObject({
    retries: [{ reason: 'Slow down (HTTP 429)' }],
    calls: [{ tool: 'read', input: { filePath: 'a.ts' } }],
    finish: { reason: 'tool-calls' },
  })
  expect(await ask(model, [user('hi'), first.assistant, first.results])).toMatchObject({
    text: 'It exports nothing.',
    reasoning: 'It is empty.',
    finish: { reason: 'stop' },
  })
})
