import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { request } from 'node:http'
import { json } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { MAX_BODY_BYTES } from '../../src/protocol/http/shapes.ts'
import { createClient } from '../../src/sdk/index.ts'
import { AUTHORIZATION, startServed } from '../support/served.ts'

/** `fetch` does not let a caller set `Host`, or leave a body unfinished. */
async function rawRequest(url, headers, { method = 'GET', chunk = undefined } = {}) {
  const sent = request(url, { method, agent: false, headers: { authorization: AUTHORIZATION, ...headers } })
  if (chunk) sent.write(chunk)
  else sent.flushHeaders()
  const [response] = await once(
    sent.on('error', () => {}),
    'response',
  )
  const body = await json(response)
  sent.destroy()
  return { status: response.statusCode, body }
}

test('nothing is answered without the password', async () => {
  const { url } = await startServed()
  for (const path of ['/session', '/event', '/doc', '/internal/link', '/nowhere']) {
    const response = await fetch(url + path)
    expect(response.headers.get('www-authenticate')).toMatch(/^Basic/)
    expect(await response.json()).toMatchObject({ name: 'Unauthorized', status: 401 })
  }
  const wrong = createClient({ baseUrl: url, password: 'wrong' })
  await expect(wrong.session.list()).rejects.toMatchObject({ status: 401 })
  await expect(wrong.events().next()).rejects.toMatchObject({ status: 401 })
})

test('a foreign Host or Origin is refused, even with the password', async () => {
  const { url } = await startServed()
  const statusWith = async (headers) => (await rawRequest(`${url}/session`, headers)).status
  for (const host of ['site.example', 'localhost.example', '127.0.0.1.example:80']) {
    expect(await statusWith({ host })).toBe(403)
  }
  for (const origin of ['https://site.example', 'null', 'http://127.0.0.1:1']) {
    expect(await statusWith({ origin })).toBe(403)
  }
  expect(await statusWith({ 'sec-fetch-site': 'cross-site' })).toBe(403)
  expect(await statusWith({ origin: url })).toBe(200)
  expect(await statusWith({ host: 'LOCALHOST:9000' })).toBe(200)
})

test('a body past the limit is refused before it has all arrived', async () => {
  const { url, prompt } = await startServed()
  const refused = { status: 413, body: { message: expect.stringContaining('16 MiB') } }
  const post = (headers, chunk = undefined) => rawRequest(`${url}/session`, headers, { method: 'POST', chunk })
  expect(await post({ 'content-length': MAX_BODY_BYTES + 1 })).toMatchObject(refused)
  expect(await post({}, Buffer.alloc(MAX_BODY_BYTES + 1))).toMatchObject(refused)
  await expect(prompt('x'.repeat(MAX_BODY_BYTES))).rejects.toMatchObject({ status: 413 })
})

test('bad JSON or a bad field is a 400 that names it', async () => {
  const { http, sessionID } = await startServed()
  const steer = { expectedGeneration: randomUUID(), clientID: 'a', text: 'b' }
  const [steering, prompt] = ['steering', 'prompt_async'].map((name) => `/session/${sessionID}/${name}`)
  const cases = [
    ['not valid JSON', 'POST', steering, '{"text":'],
    ['expected object', 'POST', steering, 'null'],
    ['expectedGeneration', 'POST', steering, { ...steer, expectedGeneration: 'latest' }],
    ['clientID', 'POST', steering, { ...steer, clientID: 'a b' }],
    ['text', 'POST', steering, { ...steer, text: ' \n' }],
    ['text', 'POST', steering, { ...steer, text: 'x'.repeat(16_001) }],
    ['delivery', 'POST', steering, { ...steer, delivery: 'soon' }],
    ['sessionID: unknown key', 'POST', steering, { ...steer, sessionID }],
    ['parts', 'POST', prompt, { parts: [] }],
    ['parts.0.text', 'POST', prompt, { parts: [{ type: 'text', text: 1 }] }],
    ['url', 'POST', prompt, { parts: [{ type: 'file', mime: 'text/plain', url: 'notes.txt' }] }],
    ['base64', 'POST', prompt, { parts: [{ type: 'file', mime: 'image/png', url: 'data:image/png;base64,<png>' }] }],
    ['followup', 'POST', `${prompt}?followup=maybe`, { parts: [{ type: 'text', text: 'a' }] }],
    ['limit', 'GET', `/session/${sessionID}/message?limit=0`],
    ['status', 'GET', '/task-queue?status=lost'],
  ]
  for (const [named, method, path, body] of cases) {
    const error = { name: 'BadRequest', status: 400, message: expect.stringContaining(named) }
    expect(await http(method, path, body)).toEqual({ status: 400, body: error })
  }
  const junk = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`${index}`.repeat(300), 1]))
  expect((await http('POST', steering, { ...steer, ...junk })).body.message.length).toBeLessThan(2000)
  expect((await http('POST', steering, `\ufeff${JSON.stringify(steer)}\r\n`)).status).toBe(200)
})

test('an unknown id is a 404, also when it spells a path to a real session', async () => {
  const { http, client, sessionID } = await startServed()
  const ids = ['ses_none', `../sessions/${sessionID}`, `${sessionID}/.`, '\0', '__proto__', 'x'.repeat(5000)]
  for (const id of [...ids.map(encodeURIComponent), '%E0%A4%A']) {
    for (const route of [`GET /session/${id}/steering`, `DELETE /session/${id}`, `POST /task-queue/${id}/steer`]) {
      expect(await http(...route.split(' '))).toMatchObject({ status: 404, body: { name: 'NotFound' } })
    }
  }
  await expect(client.taskQueue.pause({ taskID: 'none' })).rejects.toThrow('no such row')
  await expect(client.session.withdraw({ sessionID, clientID: '..' })).rejects.toThrow('clientID must be an id')
  expect(await client.session.list()).toHaveLength(1)
})

test('the OpenAPI document states the limits that are enforced, and every reference in it resolves', async () => {
  const { body: document } = await (await startServed()).http('GET', '/doc')
  const steer = document.paths['/session/{sessionID}/steering'].post
  expect(steer.operationId).toBe('session.steer')
  expect(steer.requestBody.content['application/json'].schema).toMatchObject({
    required: ['expectedGeneration', 'clientID', 'text'],
    additionalProperties: false,
    properties: { text: { maxLength: 16_000 } },
  })
  expect(document.paths['/task-queue/{taskID}/steer'].post.requestBody.required).toBe(false)
  const references = [...JSON.stringify(document).matchAll(/"\$ref":"#\/(.*?)"/g)].map(([, path]) => path.split('/'))
  expect(references).toContainEqual(['components', 'schemas', 'Receipt'])
  for (const path of references) expect(document).toHaveProperty(path)
})

test('a server that is shutting down answers 503, which clients wait out as any outage', async () => {
  const { http, runtime } = await startServed()
  await runtime.close()
  expect(await http('GET', '/session')).toMatchObject({ status: 503, body: { name: 'ServiceUnavailable' } })
})
