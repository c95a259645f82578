import { expect, onTestFinished, test, vi } from 'vitest'
import { sentTo, startServed } from '../support/served.ts'

test('a server takes up a schedule that another process left after it had started', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
  onTestFinished(() => vi.useRealTimers())
  const calls = [{ tool: 'schedule', input: { prompt: 'Check the build', at: '1s' } }]
  const { model, workspace } = await startServed({ replies: [{ calls }], config: { permission: 'allow' } })
  expect(await workspace.tiller(['run', 'Remind me'])).toMatchObject({ exitCode: 0 })
  vi.advanceTimersByTime(60_000)
  expect(await sentTo(model, 2)).toContain('Check the build')
})
