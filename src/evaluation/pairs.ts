import { TillerError } from '../protocol/errors.ts'
import type { Capture, Run } from './runs.ts'

export interface Pair {
  baseline: Run
  candidate: Run
}

export const cellOf = ({ taskID, model, cohort }: Run): string => JSON.stringify([taskID, model, cohort])

const refusal = (message: string): TillerError => new TillerError('invalid', message)

const describe = ({ taskID, model, cohort, repetition }: Run): string =>
  `task ${taskID}, model ${model}, cohort ${cohort.slice(0, 12)}, repetition ${repetition}`

function runsOfArm(runs: Run[], arm: string): Map<string, Run> {
  const found = new Map<string, Run>()
  for (const run of runs.filter((each) => each.arm === arm)) {
    const key = `${cellOf(run)}${run.repetition}`
    if (found.has(key)) throw refusal(`Duplicate run of arm ${arm}: ${describe(run)}`)
    found.set(key, run)
  }
  if (found.size > 0) return found
  const arms = [...new Set(runs.map((run) => run.arm))]
  throw refusal(`Missing arm ${arm}: the file has ${arms.length > 0 ? `runs of ${arms.join(', ')}` : 'no runs'}`)
}

/** Matches each run with the other arm's on task, model, cohort and repetition. Dropping one would bias the result. */
export function pairRuns({ runs, planned }: Capture, baselineArm: string, candidateArm: string): Pair[] {
  if (baselineArm === candidateArm) throw refusal('The baseline and the candidate must be two different arms')
  const [baselines, candidates] = [runsOfArm(runs, baselineArm), runsOfArm(runs, candidateArm)]
  const unmatched = (run: Run, arm: string): TillerError =>
    refusal(`Unmatched pair: the run of arm ${arm} is missing for ${describe(run)}`)

  for (const [key, run] of candidates) if (!baselines.has(key)) throw unmatched(run, baselineArm)
  const pairs = [...baselines].map(([key, baseline]) => {
    const candidate = candidates.get(key)
    if (!candidate) throw unmatched(baseline, candidateArm)
    return { baseline, candidate }
  })
  for (const [cohort, expected] of planned) {
    const found = pairs.filter(({ baseline }) => baseline.cohort === cohort).length * 2
    if (found > 0 && found < expected) {
      throw refusal(`Cohort ${cohort.slice(0, 12)} is incomplete: the file has ${found} of its ${expected} runs`)
    }
  }
  return pairs
}
