import * as z from 'zod'
import { defineTool, type Tool } from '../../protocol/tool.ts'
import type { Shell } from './shell.ts'

const DEFAULT_TIMEOUT_MS = 120_000
const MAX_TIMEOUT_MS = 86_400_000

const Input = z.object({
  command: z.string().min(1),
  timeout: z.int().min(1).max(MAX_TIMEOUT_MS).optional().describe('Milliseconds; default 120000'),
  run_in_background: z.boolean().optional().describe('For servers and watchers; returns a shell_id'),
})

export const bash = (shell: Shell): Tool<z.infer<typeof Input>> =>
  defineTool({
    name: 'bash',
    description:
      'Run a bash command in the working directory. Each call is a fresh shell with no terminal. For files, prefer read, grep, glob and edit.',
    input: Input,
    lane: 'exclusive',
    access: ({ command }) => [{ kind: 'bash', command }],
    async run({ command, timeout, run_in_background: background = false }, context) {
      const { session } = context
      let inForeground = !background
      const job = shell.start(command, {
        session,
        timeoutMs: timeout ?? (background ? undefined : DEFAULT_TIMEOUT_MS),
        // The default only keeps a turn from hanging, and a steer moves the command out of the turn's way.
        untimed: timeout === undefined ? context.steered : undefined,
        stdin: background,
        progress: (tail) => inForeground && context.progress(tail),
      })
      const result = await context.supervise(job, { background })
      inForeground = false
      return result
    },
  })
