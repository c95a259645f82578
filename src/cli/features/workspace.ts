import { loadExeca } from '../../process/child.ts'
import type { Feature } from '../../protocol/feature.ts'
import type { Tool } from '../../protocol/tool.ts'
import { bash } from '../../tools/shell/bash.ts'
import { bashInput, bashOutput, killShell } from '../../tools/shell/jobs.ts'
import { createShell, type Shell } from '../../tools/shell/shell.ts'
import type { Services } from '../services.ts'

/** Long enough for a turn's first request to have left, and shorter than any model takes to answer with a call. */
const WARM_UP_DELAY_MS = 100

/** Runs commands as the `bash` tool does, in the sandbox when there is one. */
export const shellFor = ({ project }: Services): Shell => createShell(project)

export function workspaceFeatures(services: Services): Feature[] {
  const tools: Tool[] = [bash(shellFor(services)), bashOutput, bashInput, killShell]
  return [
    {
      name: 'workspace',
      tools: () => tools,
      turnStarted: () => void setTimeout(loadExeca, WARM_UP_DELAY_MS).unref(),
    },
  ]
}
