import { expect, test } from 'vitest'
import { PNG } from '../store/composer/setup.ts'
import { draftIsSaved, lastText, sentText, startBusyTui, startTui } from '../support/tui.ts'

const lines = (count) => Array.from({ length: count }, (_, index) => `line ${index} of the log`).join('\n')

/** Waits until the real cursor is `column` cells into the row that shows `text`. */
const cursorAt = (terminal, text, column) =>
  terminal.waitFor((screen) => {
    const { x, y } = terminal.cursor()
    return x === column && screen.split('\n')[y]?.includes(text)
  })

test('a paste with control characters, split across reads, is one draft and sends nothing', async () => {
  const { terminal, model } = await startBusyTui()
  for (const piece of ['\x1b[20', '0~a\r', '\nb\tc\x13\x1b[2', '01~']) {
    terminal.write(piece)
    await new Promise((resolve) => setTimeout(resolve, 20))
  }
  await terminal.waitFor(/> a .*\n.* b {4}c /)
  expect(model.requests).toHaveLength(1)
  terminal.press('ctrl+s')
  expect(lastText(await model.request(1))).toContain('a\nb\tc')
})

test('a 1 MB paste is a label, and the model gets all of it', async () => {
  const { terminal, model } = await startTui([], { config: { compaction: { auto: false } } })
  const pasted = lines(50_000)
  terminal.paste(pasted)
  terminal.type(' why?')
  await terminal.waitFor('> [Pasted #1 · 50000 lines] why?')
  terminal.press('enter')
  expect(lastText(await model.request(0)) === `${pasted} why?`).toBe(true)
})

test('a folded paste that starts with ! is a message, and runs nothing', async () => {
  const { terminal, model } = await startTui()
  terminal.paste(`![screenshot](a.png)\n${lines(20)}`)
  terminal.press('enter')
  expect(lastText(await model.request(0))).toContain('![screenshot](a.png)')
})

test('during a stream, Korean and enter in one read are sent whole, and the cursor follows the caret', async () => {
  const { terminal, model, finish } = await startBusyTui()
  terminal.type('안녕하세요\r한글👍🏽\x7f')
  await cursorAt(terminal, '> 한글 ', 8)
  terminal.press('left')
  await cursorAt(terminal, '> 한글 ', 6)
  finish()
  expect(lastText(await model.request(1))).toContain('안녕하세요')
  await terminal.waitFor('done')
  await cursorAt(terminal, '> 한글 ', 6)
})

test('a draft that is taller than the screen scrolls with the cursor', async () => {
  const { terminal } = await startTui()
  terminal.type(lines(40))
  expect(await cursorAt(terminal, 'line 39 of the log', 22)).toMatch(/↑ line \d+/)
  terminal.press(...Array(39).fill('up'))
  expect(await cursorAt(terminal, '> line 0 of the log', 21)).toMatch(/↓ line \d+/)
})

test('a queued image and a long paste reach the model in full after an edit and a restart', async () => {
  const { terminal, model, workspace, reopen } = await startBusyTui([], { files: { 'shot.png': PNG } })
  terminal.paste(workspace.path('shot.png'))
  terminal.paste(lines(500))
  terminal.press('enter')
  await terminal.waitFor('attachment')
  terminal.press('ctrl+q')
  terminal.press('e')
  await terminal.waitFor('line 499 of the log')
  terminal.type(' and the edit\r')
  await terminal.waitFor((screen) => !screen.includes('line 499 of the log'))
  terminal.kill('SIGTERM')
  await terminal.exited
  workspace.write('shot.png', 'changed since')

  const resumed = await reopen({ args: ['--continue'] })
  await resumed.waitFor('attachment')
  resumed.press('enter')
  const request = await model.request(1)
  expect(lastText(request)).toContain(`${lines(500)} and the edit`)
  expect(JSON.stringify(request.body)).toContain(`data:image/png;base64,${PNG.toString('base64')}`)
})

test('@ completes a file of the project, and the model gets its content', async () => {
  const { terminal, model } = await startTui([], { files: { 'src/http-client.ts': 'const retries = 3', 'b.md': '' } })
  terminal.type('explain @htcl')
  await terminal.waitFor('› src/http-client.ts')
  terminal.press('tab', 'enter')
  const request = await model.request(0)
  expect(sentText(request)).toContain('explain @src/http-client.ts')
  expect(sentText(request)).toContain('const retries = 3')
})

test('under NO_COLOR, the menu, a label and a shell line have no colour', async () => {
  const { terminal } = await startTui([], { env: { NO_COLOR: '1' } })
  terminal.type('/')
  await terminal.waitFor('/queue')
  terminal.type('\x7f!')
  terminal.paste(lines(20))
  await terminal.waitFor('![Pasted')
  expect(terminal.raw).not.toMatch(/\x1b\[3[0-8]m/)
})

test('a draft that mentions a text file still steers', async () => {
  const { terminal, model } = await startBusyTui([], { files: { 'a.ts': 'code' } })
  terminal.type('see @a.ts\x13')
  expect(lastText(await model.request(1))).toContain('see @a.ts')
})

test('two TUIs keep their own drafts through kill -9, and what was sent is history and no draft', async () => {
  const { terminal: one, workspace, reopen } = await startTui()
  one.type('already sent\rfirst draft')
  await one.waitFor('done')
  await draftIsSaved(workspace, '"first draft"')
  const two = await reopen()
  two.type('second draft')
  await draftIsSaved(workspace, '"second draft"')
  expect(two.screen()).not.toContain('first draft')
  for (const terminal of [one, two]) terminal.kill('SIGKILL')
  await Promise.all([one.exited, two.exited])

  const three = await reopen()
  await three.waitFor('> second draft')
  const four = await reopen()
  await four.waitFor('> first draft')
  four.press('ctrl+r')
  four.type('sent')
  await four.waitFor('› already sent')
})
