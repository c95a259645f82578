import * as z from 'zod'
import { defineTool, type ToolResult } from '../../protocol/tool.ts'
import { answerOf, jobOf } from './children.ts'

export const task = defineTool({
  name: 'task',
  profile: 'coding',
  description:
    'Hand a self-contained job to a subagent, and get its final answer. It sees only the prompt, so give it the evidence you have and say what to return. Read-only tasks run side by side.',
  input: z.object({
    description: z.string().min(1).max(200),
    prompt: z.string().min(1),
    readOnly: z.boolean().optional(),
  }),
  lane: { of: ({ readOnly }) => (readOnly ? 'shared' : 'exclusive') },
  offered: ({ parent }) => !parent,
  async run({ description, prompt, readOnly }, { session, partID, progress, supervise }) {
    const child = await session.spawn({ title: description, prompt, partID, readOnly })
    const done = child.done.then(
      (result): ToolResult => ({
        text: answerOf(session, result),
        outcome: result.outcome === 'completed' ? undefined : 'error',
        summary: result.outcome,
        record: { sessionID: child.session.id },
      }),
    )
    return supervise(jobOf(description, [child], done, progress))
  },
})
