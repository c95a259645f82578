// The real engine, installed from the registry by `tiller local`, on a generated model.
import { once } from 'node:events'
import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { createServer } from 'node:http'
import { homedir, tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { startTerminal } from '../support/terminal.ts'
import { createWorkspace } from '../support/workspace.ts'
import { writeTinyModel } from './tiny-model.ts'

/** Shared, so that the engine is installed once. */
const data = mkdtempSync(join(tmpdir(), 'tiller-engine-'))
afterAll(() => rmSync(data, { recursive: true, force: true }))

const npmSettings = Object.fromEntries(
  Object.entries(process.env).filter(([name]) =>
    /^(npm_config_(registry|cafile|.*proxy)|NODE_EXTRA_CA_CERTS|(https?|no)_proxy)$/i.test(name),
  ),
)
const env = { XDG_DATA_HOME: data, npm_config_userconfig: join(homedir(), '.npmrc'), ...npmSettings }

async function setUp(name, modelOptions, description, config = {}) {
  const workspace = createWorkspace({
    env,
    files: { 'found.txt': '' },
    config: { ...config, provider: { embedded: { models: { [name]: description } } } },
  })
  writeTinyModel(workspace.path(`${name}.gguf`), modelOptions)
  expect(await workspace.tiller(['local', '--yes', `${name}.gguf`])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining(`embedded/${name} is ready`),
  })
  return workspace
}

const eventsOf = ({ stdout }) => stdout.split('\n').map((line) => JSON.parse(line))

test('the model becomes the default, streams in the TUI and is steered, reusing its cache', async () => {
  const workspace = await setUp('talker', {}, { limit: { output: 3000 } })
  const terminal = await startTerminal(workspace, { args: ['Begin'] })
  await expect.poll(() => terminal.screen()).toMatch(/[a-z]{40}/)
  terminal.type('Turn left')
  await terminal.waitFor('Turn left')
  terminal.press('ctrl+s')
  await expect.poll(() => terminal.scrollback()).toContain('steered')

  const [{ id }] = JSON.parse((await workspace.tiller(['session', 'list', '--format', 'json'])).stdout)
  const responses = async () =>
    JSON.parse((await workspace.tiller(['session', 'replay', id, '--mode', 'export'])).stdout).events.filter(
      ({ type }) => type === 'llm.response',
    )
  await expect
    .poll(async () => (await responses()).map(({ finishReason }) => finishReason), { interval: 1000 })
    .toEqual(['steered', 'length'])
  const { tokens } = (await responses())[1]
  expect(tokens.cache.read).toBeGreaterThan(tokens.input)
})

test('it calls a tool of the core profile, and gets the result', async () => {
  const favourites = ['||call: ', 'glob', '{"pattern": "*.txt", "path": null}', '\n\n\n\n']
  const workspace = await setUp(
    'caller',
    { favourites },
    { limit: { output: 200 }, options: { maxParallelFunctionCalls: 1 } },
    { maxSteps: 2 },
  )
  const calls = eventsOf(await workspace.tiller(['run', '--format', 'json', 'List'])).filter(
    ({ type }) => type === 'tool_use',
  )
  const state = { status: 'completed', input: { pattern: '*.txt' }, output: expect.stringContaining('found.txt') }
  expect(calls.map(({ part }) => part.state)).toEqual([state, state])
})

test('a prompt that outgrows the window is an overflow, and is never cut silently', async () => {
  const workspace = await setUp('narrow', { context: 2048 }, { limit: { output: 10 } })
  expect(await workspace.tiller(['run', 'Hello'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('context window'),
  })
})

test('a download that is cut off goes on from where it got, and one that fails says what to do', async () => {
  const workspace = createWorkspace({ env })
  appendFileSync(writeTinyModel(workspace.path('padded.gguf')), Buffer.alloc(60_000_000))
  const bytes = readFileSync(workspace.path('padded.gguf'))
  let stallAfter = bytes.length / 2
  const server = createServer((request, response) => {
    if (request.url !== '/padded.gguf') return response.writeHead(404).end()
    const [, start = 0, end] = /(\d+)-(\d*)/.exec(request.headers.range) ?? []
    const body = bytes.subarray(Number(start), end ? Number(end) + 1 : undefined)
    const range = request.headers.range && {
      'content-range': `bytes ${start}-${Number(start) + body.length - 1}/${bytes.length}`,
    }
    response.writeHead(range ? 206 : 200, { 'accept-ranges': 'bytes', 'content-length': body.length, ...range })
    if (request.method === 'HEAD') return response.end()
    const sent = body.subarray(0, Math.max(0, stallAfter - Number(start)))
    return sent.length === body.length ? response.end(sent) : response.write(sent)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const origin = `http://127.0.0.1:${server.address().port}`

  const terminal = await startTerminal(workspace, { args: ['local', '--yes', `${origin}/padded.gguf`], cols: 120 })
  await expect.poll(() => terminal.screen()).toMatch(/\d%/)
  const stored = () => join(data, 'tiller/models', readdirSync(join(data, 'tiller/models'))[0])
  // The record of progress follows the file's own bytes.
  await expect.poll(() => statSync(stored()).size).toBeGreaterThan(bytes.length)
  terminal.press('ctrl+c')
  await terminal.exited
  stallAfter = bytes.length
  // The padding changes, so the file shows which of its bytes came before the cut and which after.
  bytes.fill(1, 1_000_000)
  expect((await workspace.tiller(['local', '--yes', `${origin}/padded.gguf`])).stdout).toContain(
    'embedded/padded is ready',
  )
  const padding = readFileSync(stored()).subarray(1_000_000)
  expect([padding.length, padding.includes(0), padding.includes(1)]).toEqual([bytes.length - 1_000_000, true, true])

  expect(await workspace.tiller(['local', '--yes', `${origin}/missing.gguf`])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('again to resume'),
  })
})
