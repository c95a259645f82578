import type { Feature } from '../../protocol/feature.ts'
import type { Services } from '../services.ts'

export function workspaceFeatures(_services: Services): Feature[] {
  return []
}
