import { cpSync, existsSync, readFileSync } from 'node:fs'
import { execa } from 'execa'
import { expect, onTestFinished, test } from 'vitest'
import { createWorkspace } from '../support/workspace.ts'

test('V8 accepts the code cache of the first chunk', async () => {
  const check = `
    const filename = 'dist/chunks/main.js'
    const cachedData = fs.readFileSync(\`\${filename}.\${process.versions.v8}.\${process.arch}.cache\`)
    new vm.Script(fs.readFileSync(filename, 'utf8'), { cachedData }).cachedDataRejected`
  expect((await execa('node', ['--print', check], { env: { FORCE_COLOR: '0' } })).stdout).toBe('false')
})

test('the licences of bundled packages ship with them', () => {
  const notices = readFileSync('dist/THIRD-PARTY-LICENSES.txt', 'utf8')
  expect(notices).toMatch(/^commander \S+ \(MIT\)\n\n.*Permission is hereby granted/ms)
})

test('a Node that finds no cache of its own makes one, and starts from it', async () => {
  const { path, write, env, directory } = createWorkspace()
  cpSync('dist', path('dist'), { recursive: true, filter: (file) => !file.endsWith('.cache') })
  write('package.json', '{"type": "module"}')
  const options = { cwd: directory, env, extendEnv: false }
  const server = execa('node', ['dist/cli.js', 'serve', '--port', '0'], { ...options, reject: false })
  onTestFinished(async () => {
    server.kill()
    await server
  })
  const cache = path(`dist/chunks/main.js.${process.versions.v8}.${process.arch}.cache`)
  await expect.poll(() => existsSync(cache)).toBe(true)
  expect((await execa('node', ['dist/cli.js', '--help'], options)).stdout).toContain('Usage: tiller')
})
