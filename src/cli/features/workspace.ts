import { loadExeca } from '../../process/child.ts'
import type { Feature } from '../../protocol/feature.ts'
import type { Tool } from '../../protocol/tool.ts'
import { applyPatch } from '../../tools/files/apply-patch.ts'
import { edit } from '../../tools/files/edit.ts'
import { notebookEdit } from '../../tools/files/notebook-edit.ts'
import { read } from '../../tools/files/read.ts'
import { write } from '../../tools/files/write.ts'
import { glob } from '../../tools/search/glob.ts'
import { grep } from '../../tools/search/grep.ts'
import { bash } from '../../tools/shell/bash.ts'
import { bashInput, bashOutput, killShell } from '../../tools/shell/jobs.ts'
import { createShell, type Shell } from '../../tools/shell/shell.ts'
import { webfetch } from '../../tools/web/webfetch.ts'
import type { Services } from '../services.ts'

/** Long enough for a turn's first request to have left, and shorter than any model takes to answer with a call. */
const WARM_UP_DELAY_MS = 100

/** Runs commands as the `bash` tool does, in the sandbox when there is one. */
export const shellFor = ({ project }: Services): Shell => createShell(project)

export function workspaceFeatures(services: Services): Feature[] {
  const core: Tool[] = [read, glob, grep, edit, write, bash(shellFor(services)), bashOutput, bashInput, killShell]
  const tools = [...core.map((tool): Tool => ({ ...tool, profile: 'core' })), applyPatch, notebookEdit, webfetch]
  return [
    {
      name: 'workspace',
      tools: () => tools,
      turnStarted: () => void setTimeout(loadExeca, WARM_UP_DELAY_MS).unref(),
    },
  ]
}
