import { existsSync } from 'node:fs'
import { expect, test } from 'vitest'
import { findChecks } from '../../src/tools/verify/checks.ts'
import { startRig } from '../support/rig.ts'
import { createWorkspace } from '../support/workspace.ts'

const scripts = (named, more = {}) => ({ 'package.json': JSON.stringify({ scripts: named, ...more }) })
const PYTEST = 'python3 -B -m pytest -p no:cacheprovider'

test.each([
  [scripts({ test: 'a', lint: 'b', 'type-check': 'c' }), {}, ['npm run type-check', 'npm run lint', 'npm test']],
  [{ ...scripts({ test: 'a' }), 'pnpm-lock.yaml': '' }, {}, ['pnpm test']],
  [scripts({ test: 'a' }, { packageManager: 'bun@1.2.0' }), {}, ['bun run test']],
  [scripts({ test: 'echo "Error: no test specified" && exit 1' }), {}, []],
  [{ 'Cargo.toml': '', 'go.mod': '' }, {}, ['cargo check', 'go vet ./...', 'cargo test', 'go test ./...']],
  [{ 'pyproject.toml': '[tool.pytest.ini_options]' }, {}, [PYTEST]],
  [{ 'tests/test_a.py': '' }, {}, [PYTEST]],
  [scripts({ test: 'a', lint: 'b', tsc: 'c' }), { test: 'make check', lint: '' }, ['npm run tsc', 'make check']],
])('the checks of %j with %j are found', (files, configured, commands) => {
  expect(findChecks(createWorkspace({ files }).directory, configured).map(({ command }) => command)).toEqual(commands)
})

const verifying = (config, options = {}, input = {}) =>
  startRig({
    replies: [{ calls: [{ tool: 'verify_project', input }] }],
    config: { permission: 'allow', ...config },
    git: true,
    ...options,
  })

async function resultOf(starting) {
  const rig = await starting
  await rig.ask('verify')
  return { rig, ...rig.calls()[0].result }
}

test('each check leaves an envelope, and one failure fails the whole without stopping the rest', async () => {
  const files = scripts({ test: 'echo tests-ran' })
  const { rig, record, outcome } = await resultOf(verifying({ verify: { lint: 'echo bad style; exit 3' } }, { files }))
  const common = { durationMs: expect.any(Number), commit: rig.workspace.git('rev-parse', 'HEAD'), clean: true }
  expect(outcome).toBe('error')
  expect(record).toEqual({
    passed: false,
    envelopes: [
      { kind: 'lint', command: 'echo bad style; exit 3', chosenBy: 'config', exitCode: 3, ...common },
      { kind: 'test', command: 'npm test', chosenBy: 'package.json', exitCode: 0, ...common },
    ],
  })
  expect(rig.model.requests[1].messages.at(-1).text).toMatch(/^Not passed: 1 of 2.*bad style.*tests-ran/s)
})

test('a check that changes the tree was not run on a clean one, and outside Git there is no commit', async () => {
  const changed = await resultOf(verifying({ verify: { test: 'touch new' } }))
  expect(changed.record).toMatchObject({ passed: true, envelopes: [{ clean: false }] })
  const plain = await resultOf(verifying({ verify: { test: 'true' } }, { git: false }))
  expect(plain.record).toMatchObject({ passed: true, envelopes: [{ commit: null, clean: false }] })
})

test('when nothing ran it has not passed', async () => {
  const result = await resultOf(verifying({ verify: { test: 'true' } }, {}, { only: ['lint'] }))
  expect(result).toMatchObject({ outcome: 'error', record: { passed: false, envelopes: [] } })
})

test("the shell's rules apply to each command", async () => {
  const config = {
    verify: { lint: 'touch ran', test: 'make test' },
    permission: { bash: { '*': 'allow', 'make *': 'deny' } },
  }
  const { rig, outcome } = await resultOf(verifying(config))
  expect([outcome, existsSync(rig.workspace.path('ran'))]).toEqual(['denied', false])
})

test('a steer moves the checks to the background, where they go on', async () => {
  const rig = await verifying({ verify: { lint: 'touch started; until [ -e go ]; do sleep 0.05; done', test: 'true' } })
  await rig.prompt('verify')
  await rig.until(() => existsSync(rig.workspace.path('started')))
  await rig.steer('meanwhile')
  await rig.idle()
  expect([rig.calls()[0].result.outcome, rig.live.jobs[0].kind]).toEqual(['backgrounded', 'check'])
  rig.workspace.write('go', '')
  await rig.until(() => rig.notices().join().includes('2 of 2 checks passed'))
})

test('Esc stops the running check and starts no other', async () => {
  const rig = await verifying({ verify: { lint: 'touch started; sleep 600', test: 'touch ran' } })
  await rig.prompt('verify')
  await rig.until(() => existsSync(rig.workspace.path('started')))
  await rig.send('session.abort')
  await rig.idle()
  expect([rig.calls()[0].result.outcome, existsSync(rig.workspace.path('ran'))]).toEqual(['interrupted', false])
})
