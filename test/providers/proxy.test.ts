import { once } from 'node:events'
import { createServer } from 'node:http'
import { connect } from 'node:net'
import { createServer as createTlsServer } from 'node:tls'
import { execaSync } from 'execa'
import { expect, onTestFinished, test, vi } from 'vitest'
import { routeTo } from '../../src/providers/route.ts'
import { startModelServer } from '../support/model-server.ts'
import { createWorkspace } from '../support/workspace.ts'
import { ask, scripted } from './harness.ts'

// Only the proxy knows the `.test` names, as on a network where nothing gets out without it.

async function listen(server) {
  const sockets = []
  await once(server.listen(0, '127.0.0.1'), 'listening')
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})))
  onTestFinished(() => {
    server.close()
    for (const socket of sockets) socket.destroy()
  })
  return server.address().port
}

function join(socket, port) {
  const onward = connect(port, '127.0.0.1').on('error', () => {})
  socket.on('error', () => {}).on('close', () => onward.destroy())
  return socket.pipe(onward).pipe(socket)
}

/** Answers each CONNECT with `tunnel`, and returns the proxy's address. */
const startProxy = async (tunnel) => `127.0.0.1:${await listen(createServer().on('connect', tunnel))}`

function setVariables(variables) {
  for (const name of ['https_proxy', 'http_proxy', 'no_proxy']) {
    vi.stubEnv(name, '').stubEnv(name.toUpperCase(), variables[name.toUpperCase()] ?? '')
  }
  onTestFinished(() => void vi.unstubAllEnvs())
}

test('requests go through one tunnel of HTTPS_PROXY, with its password', async () => {
  const model = await startModelServer([{ calls: [{ tool: 'glob', input: { pattern: '*' } }] }, 'through'])
  const { mock } = model.config.provider
  mock.options.baseURL = 'https://model.test/v1'
  const workspace = createWorkspace({ config: model.config })
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=model.test -keyout key.pem -out cert.pem'
  execaSync('openssl', request.split(' '), { cwd: workspace.directory })
  const identity = { key: workspace.read('key.pem'), cert: workspace.read('cert.pem') }
  const port = await listen(createTlsServer(identity, (socket) => join(socket, new URL(model.url).port)))
  const tunnels = []
  const proxy = await startProxy(({ url, headers }, socket) => {
    tunnels.push([url, headers['proxy-authorization']])
    join(socket, port).write('HTTP/1.1 200 OK\r\n\r\n')
  })
  Object.assign(workspace.env, { HTTPS_PROXY: `http://me:p%40ss@${proxy}`, NODE_EXTRA_CA_CERTS: 'cert.pem' })
  expect(await workspace.tiller(['run', 'hi'])).toMatchObject({ stdout: 'through', exitCode: 0 })
  expect(tunnels).toEqual([['model.test:443', `Basic ${btoa('me:p@ss')}`]])
})

test('plain HTTP goes to HTTP_PROXY, which may be written without a scheme', async () => {
  const { server, model } = await scripted([], { options: { baseURL: 'http://plain.test/v1' } })
  setVariables({ HTTP_PROXY: new URL(server.url).host })
  await ask(model)
  await ask(model)
  expect(server.requests.map(({ url }) => url)).toEqual(Array(2).fill('http://plain.test/v1/chat/completions'))
})

test('this machine and the hosts in NO_PROXY are reached directly', async () => {
  setVariables({ HTTPS_PROXY: 'http://127.0.0.1:1', NO_PROXY: 'one.test, .inside.test' })
  const hosts = ['localhost', '[::1]', 'one.test', 'a.inside.test', 'outside.test']
  const routes = await Promise.all(hosts.map((host) => routeTo(new URL(`https://${host}`))))
  expect(hosts.filter((_, index) => routes[index].proxy)).toEqual(['outside.test'])
})

async function closedPort() {
  const server = createServer()
  const port = await listen(server)
  await once(server.close(), 'close')
  return `127.0.0.1:${port}`
}

test.each([
  [
    'refuses',
    () => startProxy((_, socket) => socket.end('HTTP/1.1 403 No\r\n\r\n')),
    /refused.*403.*Check HTTPS_PROXY/,
  ],
  ['is-down', closedPort, /cannot be reached.*Check HTTPS_PROXY/],
  ['is-socks', () => 'socks5://127.0.0.1:1', /HTTPS_PROXY must be the http/],
])('a proxy that %s is named as the cause', async (name, start, message) => {
  setVariables({ HTTPS_PROXY: await start() })
  const options = { baseURL: `https://${name}.test/v1`, maxRetries: 0 }
  await expect(ask((await scripted([], { options })).model)).rejects.toThrow(message)
})

test('a proxy that never answers ends a run, with its name', async () => {
  const options = { baseURL: 'https://model.test/v1', maxRetries: 0, stallTimeoutMs: 200 }
  const config = { model: 'acme/coder', provider: { acme: { options } } }
  const workspace = createWorkspace({ config, env: { https_proxy: await startProxy(() => {}) } })
  const { exitCode, stderr } = await workspace.tiller(['run', 'hi'])
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/did not answer.*Check https_proxy/)])
})

test('a steer does not wait for a proxy to connect', async () => {
  const steer = new AbortController()
  setVariables({ HTTPS_PROXY: await startProxy(() => steer.abort()) })
  const { model } = await scripted([], { options: { baseURL: 'https://slow.test/v1' } })
  await expect(ask(model, undefined, { signal: steer.signal })).rejects.toThrow(/abort/i)
})
