import { gammaln, median } from 'simple-statistics'

export const ALPHA = 0.05
/** The normal quantile at 1 - ALPHA / 2. */
const Z = 1.959963984540054

/** A 95% confidence interval. */
export interface Interval {
  low: number
  high: number
}

const ascending = (values: number[]): number[] => values.toSorted((a, b) => a - b)

export const medianOrNull = (values: number[]): number | null => (values.length > 0 ? median(values) : null)

/** By nearest rank, so it is always a time that was measured. */
export const percentile95 = (values: number[]): number | null =>
  ascending(values)[Math.ceil((values.length * 95) / 100) - 1] ?? null

/** Wilson's score interval, which stays sound for few trials and for rates of 0 and 1. */
export function rateInterval(successes: number, trials: number): Interval {
  const centre = successes + Z ** 2 / 2
  const spread = Z * Math.sqrt((successes * (trials - successes)) / trials + Z ** 2 / 4)
  const scale = trials + Z ** 2
  return {
    low: successes === 0 ? 0 : (centre - spread) / scale,
    high: successes === trials ? 1 : (centre + spread) / scale,
  }
}

/** For each k, the chance of at most k heads from a fair coin. Logarithms keep a long run from underflowing. */
function coinTails(tosses: number): number[] {
  let sum = 0
  return Array.from({ length: tosses + 1 }, (_, heads) => {
    sum += Math.exp(gammaln(tosses + 1) - gammaln(heads + 1) - gammaln(tosses - heads + 1) - tosses * Math.LN2)
    return sum
  })
}

/** McNemar's exact test, two-sided, from the pairs that only one arm or only the other solved. */
export function discordanceP(onlyFirst: number, onlySecond: number): number {
  const tail = coinTails(onlyFirst + onlySecond)[Math.min(onlyFirst, onlySecond)] ?? 1
  return Math.min(1, 2 * tail)
}

/** Two order statistics that enclose the true median, whatever the distribution. It takes six values. */
export function medianInterval(values: number[]): Interval | null {
  const rank = coinTails(values.length).findLastIndex((tail) => tail <= ALPHA / 2)
  const sorted = ascending(values)
  const [low, high] = [sorted[rank], sorted[sorted.length - 1 - rank]]
  return low === undefined || high === undefined ? null : { low, high }
}
