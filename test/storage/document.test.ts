import { execFileSync } from 'node:child_process'
import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import * as z from 'zod'
import { documentsIn } from '../../src/storage/document.ts'
import { createWorkspace } from '../support/workspace.ts'

function numbers() {
  const { base } = createWorkspace()
  return { path: join(base, 'numbers.json'), open: () => documentsIn(base)('numbers', z.array(z.number()), []) }
}

test('updates through separate handles are all kept, in a private, versioned file', async () => {
  const { path, open } = numbers()
  await Promise.all([1, 2, 3, 4, 5].map((number) => open().update((list) => list.push(number))))
  expect((await open().read()).sort()).toEqual([1, 2, 3, 4, 5])
  expect(JSON.parse(readFileSync(path, 'utf8')).version).toBe(1)
  expect(statSync(path).mode & 0o777).toBe(0o600)
})

test('a document that an editor saved with a BOM and CRLF is read', async () => {
  const { path, open } = numbers()
  writeFileSync(path, '\ufeff{\r\n  "version": 1,\r\n  "data": [7]\r\n}\r\n')
  expect(await open().read()).toEqual([7])
})

test.each([
  ['a newer format', '{"version":2,"data":{}}', /format version 2/],
  ['damage', '{"version":1,"data":[sk-secret', /not valid JSON\. Repair/],
])('a document with %s is refused untouched', async (_, content, message) => {
  const { path, open } = numbers()
  writeFileSync(path, content)
  await expect(open().update((list) => list.push(1))).rejects.toThrow(message)
  expect(readFileSync(path, 'utf8')).toBe(content)
})

test.runIf(process.platform === 'linux')('a disk that fills up during a write leaves the document whole', async () => {
  const document = numbers().open()
  await document.update((list) => list.push(1))
  const limit = (bytes) => void execFileSync('prlimit', [`--pid=${process.pid}`, `--fsize=${bytes}:`])
  onTestFinished(() => limit('unlimited'))
  // Unlike a full disk, the limit also sends a signal, on which the libraries end a process that has no listener.
  process.on('SIGXFSZ', () => {})
  limit(1000)
  await expect(document.update((list) => list.push(...Array(1000).fill(2)))).rejects.toThrow('EFBIG')
  expect(await document.read()).toEqual([1])
})
