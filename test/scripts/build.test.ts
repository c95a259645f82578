import { readFileSync } from 'node:fs'
import { execa } from 'execa'
import { expect, test } from 'vitest'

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
