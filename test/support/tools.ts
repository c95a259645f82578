import { spawnSync } from 'node:child_process'
import { startRig } from './rig.ts'

/** Lets the scripted model make one call a turn on a rig. */
export function withCalls(rig) {
  const lastResult = () => rig.calls().findLast(({ callID }) => callID.startsWith('call_')).result
  return Object.assign(rig, {
    /** Starts the turn, for a test that acts while the call runs or asks. */
    async begin(tool, input) {
      rig.model.push({ calls: [{ tool, input }] }, 'done')
      await rig.prompt('go')
    },
    async result() {
      await rig.idle()
      return lastResult()
    },
    async call(tool, input) {
      await rig.begin(tool, input)
      return rig.result()
    },
    async answer(reply) {
      const question = await rig.question()
      await rig.runtime.send('permission.reply', { id: question.id, reply })
      return question
    },
  })
}

export const startTools = async (options = {}) =>
  withCalls(await startRig({ ...options, config: { snapshots: false, ...options.config } }))

/** A zombie has ended, even where no init process collects it. */
export function isRunning(pid) {
  const state = spawnSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim()
  return state !== '' && !state.startsWith('Z')
}
