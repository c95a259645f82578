import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Project } from '../../protocol/project.ts'

export const ENGINE_VERSION = '3.21.1'

export const engineFolder = ({ paths }: Project): string => join(paths.data, 'engine', ENGINE_VERSION)

export const isEngineInstalled = (project: Project): boolean => existsSync(engineFolder(project))

/** The arguments with which Node runs one of worker.ts's tasks. */
export function engineArguments(project: Project, task: 'serve' | 'measure' | 'download', ...rest: string[]): string[] {
  const library = pathToFileURL(join(engineFolder(project), 'node_modules/node-llama-cpp/dist/index.js'))
  return [join(import.meta.dirname, 'engine.js'), task, library.href, ...rest]
}
