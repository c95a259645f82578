import { setTimeout as sleep } from 'node:timers/promises'
import * as z from 'zod'
import type { BackgroundJob, Session } from '../../protocol/session.ts'
import { defineTool, type ToolContext, type ToolResult } from '../../protocol/tool.ts'

/** Time for a program to answer its input, which saves the model a call. */
const ANSWER_WAIT_MS = 200

const JobID = z.object({ shell_id: z.string() })

function jobOf({ jobs }: Session, id: string): BackgroundJob {
  const job = jobs.get(id)
  if (job) return job
  const known = jobs.size > 0 ? `Known jobs: ${[...jobs.keys()].join(', ')}.` : 'Jobs do not outlive a restart.'
  throw new Error(`There is no background job ${JSON.stringify(id)}. ${known}`)
}

function statusOf({ info, job, result }: BackgroundJob): ToolResult {
  if (!result) return { summary: 'running', text: `${info.id} is running.\n${job.read() || '(no new output)'}` }
  const summary = result.summary ?? 'ended'
  return { summary, text: `${info.id} has ended (${summary}).\n${result.text}` }
}

const answerTime = ({ job }: BackgroundJob, { steered }: ToolContext): Promise<unknown> =>
  Promise.race([job.done, sleep(ANSWER_WAIT_MS, undefined, { signal: steered }).catch(() => {})])

export const bashOutput = defineTool({
  name: 'bash_output',
  description: "A background job's status and new output. You are told when a job ends, so do not poll.",
  input: JobID,
  lane: 'shared',
  run: async ({ shell_id }, { session }) => statusOf(jobOf(session, shell_id)),
})

export const bashInput = defineTool({
  name: 'bash_input',
  description: "Write to a background job's stdin. End a line with \\n; eof closes stdin.",
  input: JobID.extend({ input: z.string(), eof: z.boolean().optional() }),
  lane: 'exclusive',
  async run({ shell_id, input, eof = false }, context) {
    const found = jobOf(context.session, shell_id)
    if (context.session.readOnly)
      throw new Error('This session is read-only, and input could make a job change something.')
    if (found.result) throw new Error(`${shell_id} has ended, so it takes no input.`)
    if (!found.job.write) throw new Error(`${shell_id} takes no input.`)
    found.job.write(input, eof)
    await answerTime(found, context)
    return statusOf(found)
  },
})

export const killShell = defineTool({
  name: 'kill_shell',
  description: 'Stop a background job and all it started.',
  input: JobID,
  lane: 'exclusive',
  async run({ shell_id }, { session }) {
    const found = jobOf(session, shell_id)
    if (!found.result) found.job.stop()
    return statusOf({ ...found, result: await found.job.done })
  },
})
