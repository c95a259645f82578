import { expect, test } from 'vitest'
import { MOCK_KEY, startModelServer } from '../support/model-server.ts'
import { createWorkspace } from '../support/workspace.ts'

async function setUp(env = {}) {
  const { url } = await startModelServer()
  const { tiller } = createWorkspace({ env: { OPENAI_BASE_URL: url, ...env } })
  return { auth: (args, input = '') => tiller(['auth', ...args], { input }) }
}

test('a piped key is checked, stored, listed by its source and removed', async () => {
  const { auth } = await setUp({ OPENAI_API_KEY: 'key-from-the-environment' })
  expect(await auth(['login', 'openai'], `\ufeff${MOCK_KEY}\r\n`)).toMatchObject({
    exitCode: 0,
    stdout: 'Stored the key for OpenAI.',
  })
  expect((await auth(['list'])).stdout).toBe('openai  key from `tiller auth`')
  expect((await auth(['logout'])).stdout).toContain('It still has a key from OPENAI_API_KEY.')
  expect(await auth(['logout', 'openai'])).toMatchObject({ exitCode: 2, stderr: 'tiller: No key is stored.' })
})

test('a wrong key is stored only with --no-check', async () => {
  const { auth } = await setUp()
  const refused = await auth(['login', 'openai'], 'wrong-key-0123456789')
  expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('Incorrect API key') })
  expect((await auth(['list'])).stdout).toContain('Nothing is connected')
  await auth(['login', 'openai', '--no-check'], 'wrong-key-0123456789')
  expect((await auth(['list'])).stdout).toContain('openai')
})

test.each([
  [['login', 'openai'], '', 'the key and nothing else'],
  [['login', 'openai'], 'export KEY=1', 'the key and nothing else'],
  [['login', 'nobody'], MOCK_KEY, 'There is no provider "nobody"'],
  [[], MOCK_KEY, 'tiller auth login PROVIDER'],
])('auth %j with %j is a usage error', async (args, input, message) => {
  const { auth } = await setUp()
  expect(await auth(args, input)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) })
})
