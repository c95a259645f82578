import { setImmediate } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { attachClient, startRig } from '../support/rig.ts'
import { heldCommand, saidIn } from '../support/script.ts'

test('a session that is taken up again while it closes runs its prompt, in view of its watcher', async () => {
  const hook = heldCommand()
  const rig = await startRig({ config: { hooks: [{ event: 'SessionEnd', command: hook.command }] } })
  const { id: sessionID } = await rig.runtime.send('session.create', {})
  const released = rig.runtime.send('session.release', { sessionID })
  await hook.started(rig)
  const watching = attachClient(rig.runtime, sessionID)
  const sent = rig.runtime.send('session.prompt', { sessionID, text: 'Back again' })
  hook.finish(rig)
  await released
  expect((await sent).status).toBe('running')
  const client = await watching
  await client.until(() => client.state.lastTurn)
  expect(saidIn(rig.model.requests[0])).toBe('Back again')
})

test('the rows of all sessions are listed while one of them is being deleted', async () => {
  const rig = await startRig()
  await rig.ask('Stays')
  for (let delay = 0; delay < 12; delay++) {
    const { id: sessionID } = await rig.runtime.send('session.create', {})
    const listed = rig.runtime.send('queue.list', {})
    for (let ticks = 0; ticks < delay; ticks++) await setImmediate()
    const [rows] = await Promise.all([listed, rig.runtime.send('session.delete', { sessionID })])
    expect(rows).toMatchObject([{ title: 'Stays' }])
  }
})
