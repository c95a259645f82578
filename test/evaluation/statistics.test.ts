// The expected values come from SciPy 1.17 (binomtest, quantile_test) and NumPy's inverted-CDF percentile.
import { expect, test } from 'vitest'
import { discordanceP, medianInterval, percentile95, rateInterval } from '../../src/evaluation/statistics.ts'

const downFrom = (count) => Array.from({ length: count }, (_, index) => count - index)

test.each([
  [0, 10, 0, 0.27753279986288926],
  [7, 10, 0.39677814746114526, 0.892208732593699],
  [20, 20, 0.8388748419471808, 1],
  [1, 1, 0.20654931437723745, 1],
  [81, 263, 0.2552885198782742, 0.36620957698280004],
])('%i successes in %i have their Wilson interval', (successes, trials, low, high) => {
  expect(rateInterval(successes, trials)).toEqual({ low: expect.closeTo(low, 10), high: expect.closeTo(high, 10) })
})

test.each([
  [0, 0, 1],
  [0, 5, 0.0625],
  [6, 0, 0.03125],
  [3, 12, 0.03515625],
  [4, 4, 1],
  [950, 1050, 0.026824146240280546],
])('a split of %i to %i has its exact p-value', (first, second, p) => {
  expect(discordanceP(first, second)).toBeCloseTo(p, 9)
})

test.each([
  [0, null],
  [5, null],
  [6, { low: 1, high: 6 }],
  [9, { low: 2, high: 8 }],
  [20, { low: 6, high: 15 }],
  [100, { low: 40, high: 61 }],
  [2000, { low: 956, high: 1045 }],
])('the median of %i values lies between the right ranks', (count, interval) => {
  expect(medianInterval(downFrom(count))).toEqual(interval)
})

test('P95 is the value of the nearest rank', () => {
  expect([20, 21, 40, 101].map((count) => percentile95(downFrom(count)))).toEqual([19, 20, 38, 96])
})
