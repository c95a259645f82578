import type { Models } from '../protocol/model.ts'
import type { Policy } from '../protocol/permission.ts'
import type { Project } from '../protocol/project.ts'

/** What features are built from. */
export interface Services {
  project: Project
  models: Models
  policy: Policy
}
