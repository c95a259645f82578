import { plural } from '../common/text.ts'
import { type Attempt, checkTask, type Finished, type Host, runAttempt } from './attempt.ts'
import { type Comparison, compareRuns } from './compare.ts'
import type { Experiment } from './manifest.ts'
import type { Run } from './runs.ts'
import { formatDuration } from './table.ts'

export interface Reporter {
  record(line: object): void
  progress(text: string): void
}

/** The arms take turns at going first, since the second may find a warm cache. */
function plan({ repetitions, tasks, arms }: Experiment): Attempt[] {
  return Array.from({ length: repetitions }, (_, repetition) => {
    const order = repetition % 2 === 0 ? arms : arms.toReversed()
    return tasks.flatMap((task) => order.map((arm) => ({ task, arm, repetition })))
  }).flat()
}

function describe({ run, cause }: Finished): string {
  const ending = run.outcome === 'completed' ? `${run.verified ? '' : 'not '}verified` : run.outcome
  return `${ending} after ${formatDuration(run.elapsedMs)}${cause ? ` (${cause})` : ''}`
}

/** Runs every attempt in turn, and reports each as it ends. An interrupted cohort has no comparison. */
export async function capture(experiment: Experiment, host: Host, report: Reporter): Promise<Comparison | null> {
  const attempts = plan(experiment)
  const runs: Run[] = []
  let comparison: Comparison | null = null

  report.progress(`Checking ${plural(experiment.tasks.length, 'oracle')}`)
  for (const task of experiment.tasks) if (!host.signal.aborted) await checkTask(experiment, task, host)

  const started = performance.now()
  try {
    for (const [done, attempt] of attempts.entries()) {
      if (host.signal.aborted) break
      const leftMs = ((performance.now() - started) / done) * (attempts.length - done)
      const estimate = done > 0 ? ` · about ${formatDuration(leftMs)} left` : ''
      report.progress(`[${done + 1}/${attempts.length}] ${attempt.task.id} · ${attempt.arm.name}${estimate}`)
      const finished = await runAttempt(experiment, attempt, host)
      if (!finished) break
      runs.push(finished.run)
      report.record({ type: 'run', run: finished.run, planned: attempts.length })
      report.progress(`  ${describe(finished)}`)
    }
    const [baseline = '', candidate = ''] = experiment.arms.map((arm) => arm.name)
    if (!host.signal.aborted) comparison = compareRuns({ runs, planned: new Map() }, baseline, candidate)
  } finally {
    report.record({ type: 'comparison', comparison, incomplete: comparison === null })
  }
  return comparison
}
