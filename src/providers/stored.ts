import * as z from 'zod'
import { ModelRef } from '../protocol/config.ts'
import type { Document, Project } from '../protocol/project.ts'

const Auth = z.object({ keys: z.record(z.string(), z.string()) })

const Connections = z.object({
  /** The default model when the configuration names none. */
  model: ModelRef.optional(),
  /** Addresses by provider id. An id that is no preset is a local OpenAI-compatible server. */
  servers: z.record(z.string(), z.string()),
})

/** The models that `tiller local` has set up, each with the window that fitted this machine. */
const LocalModels = z.object({ models: z.record(z.string(), z.object({ file: z.string(), context: z.int() })) })

export type Stored = z.infer<typeof Auth> & z.infer<typeof Connections> & Partial<z.infer<typeof LocalModels>>

export const authDocument = (project: Project): Document<z.infer<typeof Auth>> =>
  project.userDocument('auth', Auth, { keys: {} })

export const connectionsDocument = (project: Project): Document<z.infer<typeof Connections>> =>
  project.userDocument('connections', Connections, { servers: {} })

export const localModelsDocument = (project: Project): Document<z.infer<typeof LocalModels>> =>
  project.userDocument('local-models', LocalModels, { models: {} })

export async function readStored(project: Project): Promise<Stored> {
  const [auth, connections, local] = await Promise.all([
    authDocument(project).read(),
    connectionsDocument(project).read(),
    localModelsDocument(project).read(),
  ])
  return { ...auth, ...connections, ...local }
}
