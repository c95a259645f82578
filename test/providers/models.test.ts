import { statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { withoutSecrets } from '../../src/common/secrets.ts'
import { checkKey, listServerModels, removeKey, saveConnection, storeKey } from '../../src/providers/keys.ts'
import { createModels } from '../../src/providers/models.ts'
import { PRESETS } from '../../src/providers/presets.ts'
import { startModelServer } from '../support/model-server.ts'
import { createWorkspace } from '../support/workspace.ts'
import { ask, modelsIn, scripted } from './harness.ts'

test.each([...PRESETS].filter(([, preset]) => !preset.local))(
  'a key for %s alone gives a default model',
  async (provider, { keyVariables }) => {
    const key = `key-for-${provider}-0123456789`
    const models = await modelsIn({ env: { [keyVariables[0]]: key } })
    expect(withoutSecrets(key)).toBe('[redacted]')
    const { info } = await models.resolve()
    expect(info).toMatchObject({ provider, toolProfile: 'full', toolCall: true })
    // The catalog lacks Together's recent models.
    if (provider !== 'together') expect(info.limit.context).toBeGreaterThan(100_000)
  },
)

test.each([
  [{}, undefined, /No model is set up.*tiller auth.*ANTHROPIC_API_KEY/, 'no_model'],
  [{}, 'openai/gpt-6-luna', /OpenAI needs a key. Set OPENAI_API_KEY/, 'no_key'],
  [{}, 'constructor/x', /no provider "constructor".*anthropic, openai/, 'unknown_provider'],
  [{}, 'sonnet', /provider\/model/],
  [{ config: { provider: { acme: {} } } }, 'acme/x', /provider.acme.options.baseURL/],
  [{ env: { OPENAI_API_KEY: 'sk-abc…xyz' } }, undefined, /key from OPENAI_API_KEY holds .* outside ASCII/],
  [{ env: { OPENAI_BASE_URL: 'example' } }, 'openai/x', /must be an http/],
  [
    { config: { provider: { ollama: { options: { headers: { 'x-team': 'a\r\nx-other: b' } } } } } },
    'ollama/x',
    /headers.x-team: .* on one line/,
  ],
])('a set-up that cannot work says what to do: %j %s', async (setup, ref, message, code) => {
  const resolved = (await modelsIn(setup)).resolve(ref)
  await expect(resolved).rejects.toMatchObject({ kind: 'config', message: expect.stringMatching(message), code })
})

test('the variables of a provider are enough to reach it, and cost comes from the catalog', async () => {
  const server = await startModelServer([{ text: 'ok', usage: { input: 2000, output: 100, cached: 1000 } }])
  const env = { ANTHROPIC_API_KEY: 'sk-ant-0123456789\r\n', ANTHROPIC_BASE_URL: new URL(server.url).origin }
  const model = await (await modelsIn({ env })).resolve('anthropic/claude-haiku-4-5')
  expect((await ask(model)).finish.cost).toBeCloseTo((1000 * 1 + 1000 * 0.1 + 100 * 5) / 1e6, 10)
  expect(server.requests[0]).toMatchObject({ url: '/v1/messages', headers: { 'x-api-key': 'sk-ant-0123456789' } })
})

test('configured prices and limits count', async () => {
  const settings = { cost: { input: 2, output: 10, cache_read: 1 }, limit: { context: 8000, output: 500 } }
  const { server, model } = await scripted([{ usage: { input: 300, output: 10, cached: 100 } }], { settings })
  expect((await ask(model)).finish.cost).toBeCloseTo(600 / 1e6, 10)
  expect(model.info.limit).toEqual(settings.limit)
  expect(server.requests[0].body.max_tokens).toBe(500)
})

test('a key stored after the start is used, over the environment, until it is removed', async () => {
  const server = await startModelServer()
  const env = { OPENAI_BASE_URL: server.url, OPENAI_API_KEY: 'from-environment' }
  const project = await createWorkspace({ env }).project()
  const models = createModels(project)
  await models.resolve()
  await storeKey(project, 'openai', ' from-store\n')
  await ask(await models.resolve())
  expect(statSync(join(project.paths.data, 'auth.json')).mode & 0o777).toBe(0o600)
  expect([await removeKey(project, 'openai'), await removeKey(project, 'openai')]).toEqual([true, false])
  await ask(await models.resolve())
  const sent = server.requests.map(({ headers }) => headers.authorization)
  expect(sent).toEqual(['Bearer from-store', 'Bearer from-environment'])
  await expect(storeKey(project, 'openai', 'two words')).rejects.toThrow('one word')
})

test('a local server can be listed and chosen with no configuration and no key', async () => {
  const server = await startModelServer(['hello'])
  const project = await createWorkspace().project()
  const models = createModels(project)
  const typed = new URL(server.url).host
  expect(await listServerModels(project, 'local', { baseURL: typed })).toEqual(['coder'])
  await saveConnection(project, 'local/coder', typed)
  const model = await models.resolve()
  expect(await models.list()).toMatchObject([{ ref: 'local/coder', toolProfile: 'core' }])
  expect((await ask(model)).text).toBe('hello')
  expect(server.requests[0].headers.authorization).toBeUndefined()
})

test.each(['anthropic', 'openai', 'google'])('a key for %s is checked without a model request', async (provider) => {
  const { url: baseURL, requests } = await startModelServer()
  const project = await createWorkspace().project()
  await checkKey(project, provider, { baseURL, key: 'mock-key-0123456789' })
  await expect(checkKey(project, provider, { baseURL, key: 'wrong' })).rejects.toMatchObject({ reason: 'auth' })
  expect(requests).toEqual([])
})

test('`tiller models` lists what is ready, asks a server, or says what to do', async () => {
  const server = await startModelServer()
  const workspace = createWorkspace({ config: server.config, env: { GEMINI_API_KEY: 'key' } })
  const { stdout } = await workspace.tiller(['models'])
  expect(stdout).toMatch(/^mock\/coder +200,000 tokens · default$/m)
  expect(stdout).toMatch(/^google\/gemini-3.8-flash +1,000,000 tokens · efforts: low, medium, high$/m)
  const asked = await workspace.tiller(['models', 'mock', '--format', 'json'])
  expect(JSON.parse(asked.stdout)).toMatchObject([{ ref: 'mock/coder' }])
  expect((await workspace.tiller(['models', '-m', 'mokc/coder'])).stderr).toContain('no provider "mokc"')
  const bare = await createWorkspace().tiller(['models'])
  expect(bare).toMatchObject({ exitCode: 2, stdout: '', stderr: expect.stringContaining('tiller auth') })
})
