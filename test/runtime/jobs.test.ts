import { expect, test } from 'vitest'
import { startRig } from '../support/rig.ts'
import { call, heldCommand } from '../support/script.ts'

test('a verification that a steer moved to the background keeps its envelopes, also after a restart', async () => {
  const held = heldCommand()
  const config = { permission: 'allow', verify: { test: held.command } }
  const rig = await startRig({ replies: [call('verify_project')], config })
  await rig.prompt('Verify')
  await held.started(rig)
  await rig.steer('Meanwhile')
  await rig.idle()
  held.finish(rig)
  await rig.until(() => rig.live.jobs.length === 0)

  const again = await rig.restart()
  const [{ result, jobResult }] = again.calls()
  expect(result.outcome).toBe('backgrounded')
  expect(jobResult).toEqual({
    summary: '1 of 1 check passed',
    record: { passed: true, envelopes: [expect.objectContaining({ kind: 'test', exitCode: 0 })] },
  })
  await again.ask('And?')
  expect(again.state.lastTurn.outcome).toBe('completed')
})
