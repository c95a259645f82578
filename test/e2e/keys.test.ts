import { expect, test } from 'vitest'
import { gate, startModelServer } from '../support/model-server.ts'
import { startTerminal } from '../support/terminal.ts'
import { lastText, occurrences, startBusyTui, startTui } from '../support/tui.ts'
import { CLI, createWorkspace } from '../support/workspace.ts'

const endless = (text) => ({ text: [text, gate().wait] })

/** Tiller as a job of an interactive shell, in the middle of a response. */
async function startInShell() {
  const model = await startModelServer([endless('Working. '), 'Steered.'])
  const workspace = createWorkspace({ config: model.config, env: { PS1: 'shell$ ', NODE: process.execPath, CLI } })
  const terminal = startTerminal(workspace, { command: ['bash', '--norc', '--noprofile', '--noediting', '-i'] })
  terminal.type(`stty -g >before; sh -c 'echo $$ >pid; exec "$NODE" "$CLI" start'\r`)
  await terminal.waitFor('Working.')
  let checks = 0
  async function expectRestored() {
    await terminal.waitFor(/shell\$$/)
    terminal.type('stty -g >after; echo checked-$?\r')
    checks++
    await expect.poll(() => occurrences(terminal.raw, 'checked-0')).toBe(checks)
    expect(workspace.read('after')).toBe(workspace.read('before'))
    expectModesOff(terminal)
  }
  return { model, terminal, expectRestored, pid: Number(workspace.read('pid')) }
}

function expectModesOff({ raw, emulator }) {
  expect(emulator.modes.bracketedPasteMode).toBe(false)
  expect(occurrences(raw, '\x1b[<u')).toBe(occurrences(raw, '\x1b[>5u'))
  expect(raw.lastIndexOf('\x1b[>4m')).toBeGreaterThan(raw.lastIndexOf('\x1b[>4;2m'))
  expect(raw.lastIndexOf('\x1b[?25h')).toBeGreaterThan(raw.lastIndexOf('\x1b[?25l'))
}

test('ctrl+s steers in every encoding, also in one read with the text', async () => {
  const encodings = ['\x13', '\x1b[115;5u', '\x1b[27;5;115~']
  const { terminal, model } = await startBusyTui(encodings.map((_, round) => endless(`Heard ${round}. `)))
  for (const [round, bytes] of encodings.entries()) {
    terminal.write(`change ${round}${bytes}`)
    expect(lastText(await model.request(round + 1))).toContain(`change ${round}`)
    await terminal.waitFor(`Heard ${round}.`)
  }
})

test('every way to start a new line does so, and sends nothing', async () => {
  const { terminal, model } = await startTui()
  terminal.write('a\x1b[13;2ub\x1b[27;2;13~c\x1b\rd\ne\\\rf\r')
  expect(lastText(await model.request(0))).toBe('a\nb\nc\nd\ne\nf')
})

test('a lone escape byte stops the turn and keeps the draft', async () => {
  const { terminal, model } = await startBusyTui()
  terminal.write('my draft\x1b')
  await expect.poll(() => model.requests[0].aborted).toBe(true)
  await terminal.waitFor('> my draft')
})

test('the editor gets the terminal and its keys, output from meanwhile is kept, and ctrl+s steers after', async () => {
  const files = { 'edit.sh': 'printf "editor: "; read line; echo "$(cat "$1") $line" >"$1"' }
  const later = [endless('Second turn. '), 'Steered.']
  const { terminal, model, finish } = await startBusyTui(later, { files, env: { EDITOR: 'sh edit.sh' } })
  terminal.type('follow up\ruse')
  await terminal.waitFor('> use')
  terminal.press('ctrl+g')
  await terminal.waitFor('editor:')
  expectModesOff(terminal)
  finish()
  await model.request(1)
  terminal.type('tabs\r')
  await terminal.waitFor('> use tabs')
  terminal.press('ctrl+s')
  expect(lastText(await model.request(2))).toContain('use tabs')
  await terminal.waitFor('Steered.')
  expect(occurrences(terminal.scrollback(), 'Found it.')).toBe(1)
  expect(occurrences(terminal.scrollback(), '╭')).toBe(1)
})

test('ctrl+c in the editor ends the editor alone', async () => {
  const { terminal } = await startTui([], { env: { EDITOR: 'exec cat "$1" - #' } })
  terminal.type('keep me\x07')
  await terminal.waitFor(/^keep me$/m)
  terminal.press('ctrl+c')
  expect(await terminal.waitFor('The draft is unchanged')).toContain('> keep me')
})

test('ctrl+z gives the shell an ordinary terminal, and after fg ctrl+s steers', async () => {
  const { terminal, model, expectRestored } = await startInShell()
  terminal.type('use tabs\x1a')
  await expectRestored()
  terminal.type('fg\r')
  await terminal.waitFor('> use tabs')
  terminal.press('ctrl+s')
  expect(lastText(await model.request(1))).toContain('use tabs')
  await terminal.waitFor('Steered.')
  terminal.press('ctrl+d', 'ctrl+d')
  await expectRestored()
})

test('narrowing the terminal while Tiller is suspended erases nothing', async () => {
  const { terminal, expectRestored } = await startInShell()
  terminal.type('one\rtwo\r')
  await terminal.waitFor('Follow-ups · 2')
  terminal.press('ctrl+z')
  await expectRestored()
  terminal.resize(60, 24)
  terminal.type('fg\r')
  await terminal.waitFor(/^ │ Follow-ups/m)
  expect(terminal.scrollback()).toMatch(/checked-0\nshell\$ fg\nsh -c /)
})

test.each(['SIGTERM', 'SIGINT', 'SIGHUP'])('%s restores the terminal', async (signal) => {
  const { pid, expectRestored } = await startInShell()
  process.kill(pid, signal)
  await expectRestored()
})

test('a wrong binding is one message and a usage error', async () => {
  const terminal = startTerminal(createWorkspace({ config: { keybinds: { queue_open: 'ctlr+x' } } }))
  expect((await terminal.exited).exitCode).toBe(2)
  expect(terminal.screen()).toContain('keybinds.queue_open: "ctlr+x" is not a key')
})

test('a binding that takes a default key is reported at start', async () => {
  const { terminal } = await startTui([], { config: { keybinds: { input_submit_steer: 'ctrl+q' } } })
  await terminal.waitFor('Key conflict: ctrl+q now runs input_submit_steer')
})
