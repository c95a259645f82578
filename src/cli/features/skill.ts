import type { Feature } from '../../protocol/feature.ts'
import { skills } from '../../skills/feature.ts'
import { verifyProject } from '../../tools/verify/verify-project.ts'
import type { Services } from '../services.ts'
import { shellFor } from './workspace.ts'

export function skillFeatures(services: Services): Feature[] {
  const tools = [verifyProject(shellFor(services), services.project)]
  return [skills(services.project, services.policy), { name: 'verification', tools: () => tools }]
}
