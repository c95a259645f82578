import { messageOf } from '../protocol/errors.ts'
import type { Feature } from '../protocol/feature.ts'
import type { OpenSession } from './open-session.ts'

/** Tells each feature of something that has happened. One that throws gets a notice, and holds nothing up. */
export function announce(session: OpenSession, tell: (feature: Feature) => void): void {
  for (const feature of session.environment.features) {
    try {
      tell(feature)
    } catch (error) {
      session.notice('warning', `${feature.name}: ${messageOf(error)}`)
    }
  }
}
