import { execa } from 'execa'
import { expect, test } from 'vitest'
import { PRESETS } from '../../src/providers/presets.ts'
import { createWorkspace } from '../support/workspace.ts'

const FILES = {
  'sum.mjs': 'export const sum = (numbers) => numbers.reduce((a, b) => a - b, 0)\n',
  'check.mjs': "import { sum } from './sum.mjs'\nconsole.log(sum([1, 2, 39]))\n",
}

for (const [provider, { keyVariables, urlVariable, models }] of PRESETS) {
  if (!keyVariables) continue
  const given = [...keyVariables, urlVariable].filter((name) => name && process.env[name])
  const hasKey = given.some((name) => name !== urlVariable)

  test.skipIf(!hasKey)(`${provider}/${models[0]} fixes a small bug`, async () => {
    const env = Object.fromEntries(given.map((name) => [name, process.env[name]]))
    const workspace = createWorkspace({ files: FILES, env })
    const run = await workspace.tiller(['run', 'sum.mjs gives wrong totals. Read it and fix it; run no commands.'])
    expect(run.exitCode, run.stderr).toBe(0)
    expect((await execa('node', [workspace.path('check.mjs')])).stdout).toBe('42')
  })
}
