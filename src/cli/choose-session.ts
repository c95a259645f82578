import { TillerError } from '../protocol/errors.ts'
import type { Runtime } from '../protocol/runtime.ts'
import type { SessionFlags } from './flags.ts'

/** The session that `--continue` or `--session` names, or else a new one. `-m` and `--variant` go over its stored choice. */
export async function chooseSession(runtime: Runtime, flags: SessionFlags): Promise<string> {
  if (!flags.continue && flags.session === undefined) return (await runtime.send('session.create', { lazy: true })).id
  const sessionID = flags.session ?? (await runtime.send('session.latest', {}))
  if (sessionID === null) throw new TillerError('not_found', 'This project has no session to continue.')
  const { model, variant } = flags
  if (model || variant) await runtime.send('session.select', { sessionID, model, variant })
  return sessionID
}
