import { expect, test } from 'vitest'
import { MetricsCollector } from '../../src/evaluation/metrics.ts'

const tokens = { input: 100, output: 10, reasoning: 3, cache: { read: 7, write: 1 } }
const step = (id, part = { tokens }) => ({ type: 'step_finish', part: { id, ...part } })
const call = (id, status) => ({ type: 'tool_use', part: { id, state: { status } } })
const result = { type: 'result', status: 'completed', text: '' }

function totals(events, interrupted = false) {
  const collector = new MetricsCollector()
  for (const event of events) collector.add(typeof event === 'string' ? event : JSON.stringify(event))
  return collector.totals(interrupted)
}

test('each part counts once, and only settled calls count', () => {
  const calls = [call('c', 'completed'), call('c', 'completed'), call('d', 'error'), call('e', 'running')]
  expect(totals([step('a'), step('a'), ...calls, step('b'), result, ''])).toEqual({
    metricsStatus: 'observed',
    inputTokens: 200,
    outputTokens: 20,
    reasoningTokens: 6,
    cacheReadTokens: 14,
    toolCalls: 2,
    toolErrors: 1,
  })
})

test('a whole stream has zero calls when it shows none, but usage that a step left out stays missing', () => {
  expect(totals([step('a'), step('b', {}), result])).toEqual({ metricsStatus: 'observed', toolCalls: 0, toolErrors: 0 })
})

test.each([
  ['stops before its result', [step('a')], false],
  ['is cut inside a line', [step('a'), '{"type":"res'], false],
  ['holds a line that is no event', [step('a'), 'warning', result], false],
  ['holds a negative count', [step('a'), step('b', { tokens: { input: -1 } }), result], false],
  ['was interrupted', [step('a'), result], true],
])('a stream that %s gives no totals', (_, events, interrupted) => {
  expect(totals(events, interrupted)).toEqual({ metricsStatus: 'partial' })
})

test('a stream without steps or calls has no metrics', () => {
  expect(totals([result])).toEqual({ metricsStatus: 'unavailable' })
})
