import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { startRig } from '../support/rig.ts'

test.each(['openai-compatible', 'anthropic', 'openai'])(
  'a long %s reply arrives whole and in order, in fewer deltas than it had chunks',
  async (protocol) => {
    const words = Array.from({ length: 400 }, (_, number) => `w${number}é `)
    const replies = [
      () => ({
        text: words.flatMap((word, at) => [word, sleep(at)]),
        calls: [{ tool: 'glob', input: { pattern: '*' } }],
      }),
      '',
    ]
    const rig = await startRig({ replies, modelOptions: { protocol } })
    await rig.ask('Begin')
    expect(rig.streamed()).toBe(words.join(''))
    expect(rig.events.filter(({ type }) => type === 'delta').length).toBeLessThan(words.length)
    expect(rig.model.requests[1].messages.slice(1).map(({ role, text }) => (role === 'tool' ? role : text))).toEqual([
      words.join(''),
      'tool',
    ])
  },
)
