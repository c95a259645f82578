import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { execa } from 'execa'
import { vi } from 'vitest'
import { writeTinyModel } from './tiny-model.ts'

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  return port
}

/** llama.cpp's server on the tiny model, with one slot so that each request meets the cache of the one before. */
export async function startLlamaServer(context) {
  const folder = mkdtempSync(join(tmpdir(), 'tiller-llama-'))
  const model = writeTinyModel(join(folder, 'tiny.gguf'), { context })
  const port = await freePort()
  const flags = { model, host: '127.0.0.1', port, 'ctx-size': context, parallel: 1, threads: 1 }
  const args = Object.entries(flags).flatMap(([name, value]) => [`--${name}`, String(value)])
  const child = execa(process.env.LLAMA_SERVER ?? 'llama-server', [...args, '--jinja'], { reject: false })
  const stop = async () => {
    child.kill('SIGKILL')
    await child
    rmSync(folder, { recursive: true, force: true })
  }
  const origin = `http://127.0.0.1:${port}`
  let ended
  child.then((result) => {
    ended = result
  })
  const settled = async () => ended ?? (await fetch(`${origin}/health`).catch(() => undefined))?.ok
  await vi.waitUntil(settled, { timeout: 100_000, interval: 100 })
  if (!ended) return { url: `${origin}/v1`, stop }
  await stop()
  throw new Error(
    `Install llama.cpp's llama-server on PATH, or name it in LLAMA_SERVER.\n${ended.message.slice(-2000)}`,
  )
}
