import { expect, test } from 'vitest'
import { gate } from '../support/model-server.ts'
import { lastText, occurrences, sentText, startBusyTui, startTui } from '../support/tui.ts'

test('ctrl+s reaches the model during a stream, and the partial text is kept', async () => {
  const { terminal, model } = await startBusyTui(['Using tabs.'])
  terminal.type('use tabs\x13')
  const request = await model.request(1)
  expect(lastText(request)).toContain('use tabs')
  expect(sentText(request)).toContain('Looking into it.')
  expect(await terminal.waitFor('Using tabs.')).toMatch(/↳ use tabs/)
})

test('a steer around the last chunk enters history once', async () => {
  const { terminal, model } = await startTui()
  for (const [round, offset] of [-15, -3, -1, 0, 1, 3, 15].entries()) {
    const held = gate()
    model.push({ text: [`begin ${round} `, held.wait, 'end'] }, `heard ${round}.`)
    terminal.send(`task ${round}`)
    await terminal.waitFor(`begin ${round}`)
    setTimeout(held.open, Math.max(0, -offset))
    setTimeout(() => terminal.type(`change-${round}\x13`), Math.max(0, offset))
    await terminal.waitFor((screen) => screen.includes(`heard ${round}.`) && screen.includes('enter send'))
    expect(occurrences(sentText(model.requests.at(-1)), `change-${round}`)).toBe(1)
  }
})

test('a boundary steer shows what it waits for, and can be taken back', async () => {
  const { terminal, model, finish } = await startBusyTui()
  terminal.type('second thoughts\x1bs')
  await terminal.waitFor(/second thoughts +pending · waits for this step to end/)
  terminal.press('alt+z')
  await terminal.waitFor('│ > second thoughts')
  finish()
  await terminal.waitFor('enter send')
  expect(model.requests).toHaveLength(1)
})

test('/steer follows the configured delivery, and esc returns the pending steer to the queue', async () => {
  const { terminal } = await startBusyTui([], { config: { steering: { delivery: 'boundary' } } })
  terminal.send('/steer be brief')
  await terminal.waitFor(/↳ be brief +pending/)
  terminal.press('esc')
  expect(await terminal.waitFor('Paused · 1')).toMatch(/be brief +returned/)
})

test('a draft that cannot be steered is queued, with the reason', async () => {
  const { terminal } = await startBusyTui()
  terminal.type('!echo hi\x13')
  expect(await terminal.waitFor('Queued, not steered: it is a shell command.')).toContain('1 !echo hi')
})

test('ctrl+s with no draft steers the front of the queue, and says where it stopped', async () => {
  const { terminal, model } = await startBusyTui([{ hold: gate().wait }])
  terminal.send('alpha', 'beta', '!echo between', 'gamma')
  await terminal.waitFor((screen) => screen.includes('4 gamma') && screen.includes('ctrl+s steers 1-2'))
  terminal.press('ctrl+s')
  await terminal.waitFor('Steered 2 follow-ups. Stopped at "!echo between": it is a shell command.')
  const sent = sentText(await model.request(1))
  expect(sent).toMatch(/alpha.*beta/)
  expect(sent).not.toContain('gamma')
})

test('hints name the key that is really bound', async () => {
  const { terminal, model } = await startBusyTui([], { config: { keybinds: { input_submit_steer: 'ctrl+x' } } })
  terminal.send('later')
  const screen = await terminal.waitFor('ctrl+x steers 1')
  expect(screen).not.toContain('ctrl+s')
  terminal.press('ctrl+x')
  expect(lastText(await model.request(1))).toContain('later')
})

test('a steer moves a command to the background, where /jobs stops it', async () => {
  const call = { tool: 'bash', input: { command: 'echo started-$((1+1)); sleep 60' } }
  const { terminal } = await startTui([{ calls: [call] }, 'Moving on.'], { config: { permission: 'allow' } })
  terminal.send('go')
  await terminal.waitFor('started-2')
  terminal.type('do not wait\x13')
  await terminal.waitFor((screen) => screen.includes('Moving on.') && screen.includes('/jobs'))
  terminal.send('/jobs')
  await terminal.waitFor('moved by a steer')
  terminal.press('enter')
  expect(await terminal.waitFor('Stopped ')).not.toContain('◆')
})
