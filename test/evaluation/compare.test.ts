import { expect, test } from 'vitest'
import { compareRuns } from '../../src/evaluation/compare.ts'
import { readCapture } from '../../src/evaluation/runs.ts'
import { createWorkspace } from '../support/workspace.ts'

const defaults = { taskID: 't', model: 'p/m', cohort: 'c', outcome: 'completed', verified: true, elapsedMs: 100 }
const pair = (repetition, a = {}, b = a) => [
  { ...defaults, arm: 'a', repetition, ...a },
  { ...defaults, arm: 'b', repetition, ...b },
]
const pairs = (count, a = {}, b = a) => Array.from({ length: count }, (_, index) => pair(index, a, b)).flat()

function compareText(text) {
  const workspace = createWorkspace({ files: { runs: text } })
  return compareRuns(readCapture(workspace.path('runs')), 'a', 'b')
}
const compare = (lines) => compareText(lines.map((line) => JSON.stringify(line)).join('\n'))

test('failures stay in the denominator and in the counters, and out of the times', () => {
  const { baseline, candidate, ...paired } = compare([
    ...pair(0, { elapsedMs: 100, inputTokens: 10 }, { elapsedMs: 50 }),
    ...pair(1, { elapsedMs: 300 }, { elapsedMs: 9000, outcome: 'timeout', verified: false }),
    ...pair(2, { elapsedMs: 1, verified: false, inputTokens: 30 }, { elapsedMs: 70 }),
    ...pair(3, { outcome: 'failed', verified: false }),
  ])
  expect(baseline).toMatchObject({ count: 4, verifiedCount: 2, successRate: 0.5, successfulElapsedMedianMs: 200 })
  expect(baseline.metrics.inputTokens).toEqual({ observedCount: 2, missingCount: 2, median: 20 })
  expect(candidate.metrics.inputTokens).toEqual({ observedCount: 0, missingCount: 4, median: null })
  expect(candidate.failures).toEqual({ unverified: 0, failed: 1, timeout: 1, cancelled: 0 })
  expect(paired).toMatchObject({ pairedVerifiedCount: 1, medianCandidateOverBaselineElapsedRatio: 0.5 })
})

test('P95 needs twenty successes in one cell, and is never given across cells', () => {
  const almost = compare([...pairs(19), ...pair(19, { verified: false }, {})])
  expect([almost.baseline.successfulElapsedP95Ms, almost.candidate.successfulElapsedP95Ms]).toEqual([null, 100])
  const mixed = compare([...pairs(20), ...pairs(20, { taskID: 'other' })])
  expect(mixed.cells.map((cell) => cell.baseline.successfulElapsedP95Ms)).toEqual([100, 100])
  expect(mixed.baseline.successfulElapsedP95Ms).toBeNull()
})

test.each([
  [
    'five quicker pairs',
    pairs(5, {}, { elapsedMs: 10 }),
    'inconclusive',
    'inconclusive',
    /shows no difference between/,
  ],
  ['six quicker pairs', pairs(6, {}, { elapsedMs: 10 }), 'inconclusive', 'faster', /b is faster than a/],
  ['six slower pairs', pairs(6, { elapsedMs: 10 }, {}), 'inconclusive', 'slower', /b is slower than a/],
  ['six wins', pairs(6, { verified: false }, {}), 'better', 'inconclusive', /b succeeds more often/],
  ['six losses', pairs(6, {}, { verified: false }), 'worse', 'inconclusive', /b succeeds less often/],
  ['equal arms', pairs(30), 'inconclusive', 'inconclusive', /does not make them equal/],
])('the verdict on %s claims what the sample shows', (_, runs, success, speed, text) => {
  expect(compare(runs).verdict).toEqual({ success, speed, text: expect.stringMatching(text) })
})

test.each([
  ['a duplicate', [...pair(0), pair(0)[1]], /Duplicate run of arm b/],
  ['a lone baseline', [...pair(0), pair(1)[0]], /arm b is missing.*repetition 1/],
  ['a lone candidate', [...pair(0), pair(1)[1]], /arm a is missing.*repetition 1/],
  ...['taskID', 'model', 'cohort'].map((key) => [`another ${key}`, pair(0, {}, { [key]: 'x' }), /Unmatched pair/]),
  ['an unknown arm', pair(0, {}, { arm: 'c' }), /Missing arm b: the file has runs of a, c/],
  ['nothing', [], /no runs/],
  ['a verified timeout', pair(0, {}, { outcome: 'timeout' }), /runs:2: verified: only a completed/],
  ['an interruption', [...pair(0), { type: 'comparison', incomplete: true }], /runs:3: .*interrupted/],
  ['fewer runs than planned', pair(0).map((run) => ({ type: 'run', run, planned: 4 })), /2 of its 4 runs/],
])('a file with %s is refused', (_, lines, message) => {
  expect(() => compare(lines)).toThrow(message)
})

test('a BOM, CRLF and blank lines change nothing, and a cut line is named', () => {
  const lines = pair(0).map((run) => JSON.stringify(run))
  expect(compareText(`\ufeff${lines.join('\r\n\r\n')}\r\n`)).toEqual(compare(pair(0)))
  expect(() => compareText(lines.join('\n').slice(0, -5))).toThrow(/runs:2: not valid JSON/)
})
