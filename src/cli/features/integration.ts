import type { Feature } from '../../protocol/feature.ts'
import type { Services } from '../services.ts'

export function integrationFeatures(_services: Services): Feature[] {
  return []
}
