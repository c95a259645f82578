import { unlessAborted } from '../common/abort.ts'
import type { Veto } from '../protocol/feature.ts'
import type { Turn } from './turn.ts'

/** The first veto of any feature. Rejects as soon as the turn is cancelled. */
export async function admit({ session, cancelled }: Turn, text: string): Promise<Veto | undefined> {
  for (const feature of session.environment.features) {
    const veto = feature.admit && (await unlessAborted(feature.admit(text, session, cancelled), cancelled))
    if (veto) return veto
  }
  return undefined
}
