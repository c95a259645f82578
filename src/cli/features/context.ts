import type { Feature } from '../../protocol/feature.ts'
import type { Services } from '../services.ts'

export function contextFeatures(_services: Services): Feature[] {
  return []
}
