import { expect, test } from 'vitest'
import { gate } from '../support/model-server.ts'
import { startRelay } from '../support/relay.ts'
import {
  modelAndWorkspace,
  PASSWORD,
  sentTo,
  spawnServer,
  startServedBinary,
  startTurn,
  streaming,
} from '../support/served.ts'
import { startTerminal } from '../support/terminal.ts'
import { lastText, occurrences, startBusyTui } from '../support/tui.ts'
import { createWorkspace } from '../support/workspace.ts'

test('another machine joins the running turn, keeps its draft through an outage, steers, and leaves it running', async () => {
  const served = await startServedBinary({ replies: [streaming(), streaming()] })
  const relay = await startRelay(served.url)
  const generation = await startTurn(served, 'Add retries')
  const elsewhere = createWorkspace({ env: { TILLER_SERVER_PASSWORD: served.workspace.env.TILLER_SERVER_PASSWORD } })
  const terminal = startTerminal(elsewhere, { args: ['attach', relay.url] })
  await terminal.waitFor('Working')

  relay.cut()
  await terminal.waitFor('Connection lost')
  terminal.type('Use backoff')
  terminal.press('ctrl+s')
  await terminal.waitFor((screen) => screen.includes('Not sent') && screen.includes('Use backoff'))
  await served.prompt('Queued meanwhile')
  relay.mend()
  await terminal.waitFor((screen) => !screen.includes('Connection lost') && screen.includes('Queued meanwhile'))
  terminal.press('ctrl+s')
  expect(await sentTo(served.model, 1)).toContain('Use backoff')
  expect(occurrences(terminal.scrollback(), '> Add retries')).toBe(1)

  terminal.kill('SIGHUP')
  await terminal.exited
  expect(await served.steering()).toMatchObject({ generation, receipts: [{ status: 'applied' }] })
})

test('on the same machine it finds the password, and outlives a restart of the server', async () => {
  const { model, workspace } = await modelAndWorkspace({ replies: ['Hello from the server.'], env: {} })
  const server = await spawnServer(workspace)
  const terminal = startTerminal(workspace, { args: ['attach', server.url] })
  await terminal.waitFor('coder')
  terminal.type('Typed before')
  await server.stop('SIGKILL')
  await terminal.waitFor('Connection lost')
  await spawnServer(workspace, { port: server.port })
  await terminal.waitFor((screen) => !screen.includes('Connection lost') && screen.includes('Typed before'))
  terminal.press('enter')
  await terminal.waitFor('Hello from the server.')
  expect(await sentTo(model, 0)).toContain('Typed before')
})

test("from another folder, a mention attaches the file of the server's project", async () => {
  const { url, workspace, model } = await startServedBinary()
  workspace.write('notes.md', 'served words')
  const { TILLER_SERVER_PASSWORD } = workspace.env
  const elsewhere = createWorkspace({ files: { 'notes.md': 'other words' }, env: { TILLER_SERVER_PASSWORD } })
  const terminal = startTerminal(elsewhere, { args: ['attach', url] })
  await terminal.waitFor('coder')
  terminal.type('see @notes.md \r')
  expect(await sentTo(model, 0)).toContain('served words')
})

test('from another machine, a mention names the file there, and only a full path attaches one from here', async () => {
  const finish = gate()
  const served = await startServedBinary({ replies: [streaming(finish.wait)], files: { 'notes.md': 'same path' } })
  const elsewhere = createWorkspace({
    files: {
      'notes.md': 'namesake',
      'log.txt': 'local words',
      'rename.cjs': "require('os').hostname = () => 'laptop'",
    },
    env: { TILLER_SERVER_PASSWORD: PASSWORD, NODE_OPTIONS: '--require ./rename.cjs' },
  })
  const terminal = startTerminal(elsewhere, { args: ['attach', served.url] })
  await terminal.waitFor('only names its files')
  terminal.type('see @notes.md \r')
  expect(lastText(await served.model.request(0))).toBe('see @notes.md ')
  terminal.type(`and @${elsewhere.path('log.txt')} \x13`)
  await terminal.waitFor('Queued, not steered')
  finish.open()
  expect(await sentTo(served.model, 1)).toContain('local words')
})

test('a bad address, a wrong password and a server that is gone are each one plain message', async () => {
  const { url, server, workspace } = await startServedBinary()
  const attach = (address, env = workspace.env) => workspace.tiller(['attach', address], { env })
  const says = (exitCode, text) => ({ exitCode, stderr: expect.stringMatching(new RegExp(`^tiller: .*${text}.*$`)) })
  expect(await attach('http://')).toMatchObject(says(2, 'must be an address'))
  expect(await attach(url, { ...workspace.env, TILLER_SERVER_PASSWORD: 'wrong' })).toMatchObject(
    says(2, 'TILLER_SERVER_PASSWORD'),
  )
  await server.stop('SIGTERM')
  expect(await attach(url)).toMatchObject(says(1, 'No answer from'))
})

test('tiller steer reaches a TUI that was started with --port', async () => {
  const { terminal, workspace, model } = await startBusyTui(['Turning left.'], { args: ['--port', '0'] })
  expect(await workspace.tiller(['steer', 'Go left'])).toMatchObject({ exitCode: 0 })
  expect(await sentTo(model, 1)).toContain('Go left')
  expect(await terminal.waitFor('Turning left.')).toContain('Go left')
})
