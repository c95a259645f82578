import type { Feature } from '../protocol/feature.ts'
import type { Models } from '../protocol/model.ts'
import type { Policy } from '../protocol/permission.ts'
import type { SessionStorage } from '../protocol/storage.ts'

/** Everything that the runtime is given. */
export interface Environment {
  directory: string
  home: string
  storage: SessionStorage
  models: Models
  policy: Policy
  features: Feature[]
  /** Whether a person can answer questions. When nobody can, they are refused, and scheduled rows wait. */
  attended: boolean
  /** The effort for sessions that have chosen none. */
  variant?: string
  maxSteps: number
  autoCompaction: boolean
  listFiles(): Promise<string[]>
}
