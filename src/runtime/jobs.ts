import { unlessAborted } from '../common/abort.ts'
import { withoutSecrets } from '../common/secrets.ts'
import { oneLine } from '../common/text.ts'
import { newID } from '../protocol/ids.ts'
import type { JobInfo } from '../protocol/live.ts'
import type { BackgroundJob } from '../protocol/session.ts'
import type { Job, ToolResult } from '../protocol/tool.ts'
import type { Caller } from './approval.ts'
import type { OpenSession } from './open-session.ts'
import { bounded, CANCELLED } from './results.ts'

/** Kept in the journal, so that an id the model remembers never comes to mean another job after a restart. */
const LAST_JOB_NUMBER = 'jobs.last'

type Owner = Caller & { messageID: string }

export async function supervise(owner: Owner, job: Job, background: boolean): Promise<ToolResult> {
  const { cancelled, steered } = owner
  if (background) {
    const id = adopt(owner, job, 'requested')
    return {
      outcome: 'backgrounded',
      summary: `in the background as ${id}`,
      text: `Started in the background as ${id}. You will be told when it ends.`,
    }
  }
  // This outlives the call: Esc also stops what a steer moved to the background.
  const stop = (): void => job.stop()
  if (cancelled.aborted) stop()
  cancelled.addEventListener('abort', stop, { once: true })
  void job.done.then(() => cancelled.removeEventListener('abort', stop))

  const result = await unlessAborted(job.done, steered).catch(() => undefined)
  if (result) return cancelled.aborted ? { ...result, ...CANCELLED, text: `${result.text}\n${CANCELLED.text}` } : result
  const id = adopt(owner, job, 'steer')
  return {
    outcome: 'backgrounded',
    summary: `still running as ${id}`,
    text: `The user sent a message, so this was moved to the background as ${id}. It is still running; do not start it again. You will be told when it ends, or use bash_output or kill_shell.\nOutput so far:\n${job.read() || '(none)'}`,
  }
}

function adopt({ session, messageID, partID }: Owner, job: Job, origin: JobInfo['origin']): string {
  const number = Number(session.state.features.get(LAST_JOB_NUMBER) ?? 0) + 1
  session.record({ type: 'feature.stored', key: LAST_JOB_NUMBER, value: number })
  const info: JobInfo = { id: `job_${number}`, kind: job.kind, title: job.title, startedAt: Date.now(), origin }
  const adopted: BackgroundJob = { info, job }
  session.jobs.set(info.id, adopted)
  session.channel.update({ jobs: [...session.channel.live.jobs, info] })

  void job.done.then((result) => {
    adopted.result = result
    const name = `${info.id} (${oneLine(info.title, 80)})`
    const { text, outcome, summary, record } = bounded(result, session, info.id)
    session.record({
      type: 'note.added',
      id: newID('msg'),
      text: withoutSecrets(`Background ${info.kind} ${name} has ended.\n${text}`),
      ends: { messageID, partID, result: { outcome, summary, record } },
    })
    session.notice('info', `${name} ended${result.summary ? `: ${result.summary}` : ''}`)
    session.channel.update({ jobs: session.channel.live.jobs.filter((other) => other !== info) })
  })
  return info.id
}

export async function stopAllJobs(session: OpenSession): Promise<void> {
  const running = [...session.jobs.values()].filter(({ result }) => !result)
  for (const { job } of running) job.stop()
  await Promise.all(running.map(({ job }) => job.done))
}
