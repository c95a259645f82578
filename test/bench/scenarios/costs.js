// Costs of Tiller that need no terminal.
import { existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { build } from 'esbuild'
import { execa } from 'execa'
import { median, sum } from 'simple-statistics'
import { ROOT } from '../support/agent.js'
import { section } from '../support/replies.js'

const MIB = 1024 * 1024
const MESSAGES = 1000
const STEPS = 50

function bytesIn(folder) {
  const entries = readdirSync(folder, { recursive: true }).map((name) => lstatSync(join(folder, name)))
  return sum(entries.filter((entry) => entry.isFile()).map(({ size }) => size))
}

/** The packed files, and the production dependencies that are installed for this platform. */
export async function installed() {
  const { stdout } = await execa('npm', ['pack', '--dry-run', '--json', '--ignore-scripts'], { cwd: ROOT })
  const [{ unpackedSize }] = JSON.parse(stdout)
  const { packages } = JSON.parse(readFileSync(join(ROOT, 'package-lock.json'), 'utf8'))
  const folders = Object.keys(packages)
    .filter((path) => path && !packages[path].dev)
    .map((path) => join(ROOT, path))
  return { 'Installed size (MiB)': (unpackedSize + sum(folders.filter(existsSync).map(bytesIn))) / MIB }
}

/** Times the hashes and sizes that every request gets, as a session grows by two messages a step. */
export async function diagnostics() {
  const entryPoints = [join(ROOT, 'src/features/diagnostics/request-sizes.ts')]
  const { outputFiles } = await build({ entryPoints, bundle: true, platform: 'node', format: 'esm', write: false })
  const { requestSizes } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`)

  const message = (_, number) => ({ role: 'user', content: [{ type: 'text', text: section(number) }] })
  const tool = (_, number) => ({ name: `tool${number}`, description: section(number), schema: { type: 'object' } })
  const messages = Array.from({ length: MESSAGES }, message)
  const request = { system: section(0).repeat(10), tools: Array.from({ length: 30 }, tool), messages }
  function step() {
    messages.push(...Array.from({ length: 2 }, message))
    const start = performance.now()
    if (!requestSizes.traceRequest(request).requestHash) throw new Error('The request was not measured.')
    return performance.now() - start
  }
  return {
    'Diagnostics at 1,000 messages, first step after a resume (ms)': step(),
    'Diagnostics at 1,000 messages, each later step (ms)': median(Array.from({ length: STEPS }, step)),
  }
}

export async function manySessions() {
  // Over its budget it fails, but still prints its figures.
  const { stdout, stderr } = await execa(process.execPath, [join(ROOT, 'test/bench/many-sessions.js')], {
    reject: false,
  })
  if (!stdout) throw new Error(stderr)
  const { sessions, steerToReceiptMs, steerToModelMs } = JSON.parse(stdout)
  return {
    [`Steer over HTTP to receipt, ${sessions} sessions streaming, p95 (ms)`]: steerToReceiptMs.p95,
    [`Steer over HTTP to request, ${sessions} sessions streaming, p95 (ms)`]: steerToModelMs.p95,
  }
}
