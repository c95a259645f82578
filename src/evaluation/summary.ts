import { cellOf } from './pairs.ts'
import { METRICS, type Metric, type Run } from './runs.ts'
import { type Interval, medianOrNull, percentile95, rateInterval } from './statistics.ts'

const MIN_SUCCESSES_FOR_P95 = 20

export interface MetricSummary {
  observedCount: number
  missingCount: number
  median: number | null
}

export interface ArmSummary {
  count: number
  verifiedCount: number
  successRate: number
  successRateInterval: Interval
  successfulElapsedMedianMs: number | null
  successfulElapsedP95Ms: number | null
  /** `unverified` attempts completed, and the oracle turned them down. */
  failures: Record<'unverified' | 'failed' | 'timeout' | 'cancelled', number>
  metrics: Record<Metric, MetricSummary>
}

/** Failed attempts count too: their tokens were spent all the same. */
function summarizeMetric(runs: Run[], metric: Metric): MetricSummary {
  const values = runs.flatMap((run) => run[metric] ?? [])
  return { observedCount: values.length, missingCount: runs.length - values.length, median: medianOrNull(values) }
}

export function summarizeArm(runs: Run[]): ArmSummary {
  const times = runs.filter((run) => run.verified).map((run) => run.elapsedMs)
  // Across different tasks, the slow end would only show which task is the longest.
  const hasP95 = new Set(runs.map(cellOf)).size === 1 && times.length >= MIN_SUCCESSES_FOR_P95
  const failures = { unverified: 0, failed: 0, timeout: 0, cancelled: 0 }
  for (const { verified, outcome } of runs) if (!verified) failures[outcome === 'completed' ? 'unverified' : outcome]++
  const metrics = Object.fromEntries(METRICS.map((metric) => [metric, summarizeMetric(runs, metric)]))
  return {
    count: runs.length,
    verifiedCount: times.length,
    successRate: times.length / runs.length,
    successRateInterval: rateInterval(times.length, runs.length),
    successfulElapsedMedianMs: medianOrNull(times),
    successfulElapsedP95Ms: hasP95 ? percentile95(times) : null,
    failures,
    metrics: metrics as ArmSummary['metrics'],
  }
}
