import { readdirSync } from 'node:fs'
import { expect } from 'vitest'
import { gate, startModelServer } from './model-server.ts'
import { startTerminal } from './terminal.ts'
import { createWorkspace } from './workspace.ts'

/** The built TUI on a scripted model, ready for input. `reopen` starts another in the same workspace. */
export async function startTui(replies = [], { config = {}, files = {}, server = {}, ...options } = {}) {
  const model = await startModelServer(replies, server)
  const workspace = createWorkspace({ files, config: { ...model.config, snapshots: false, ...config } })
  async function reopen(overrides = {}) {
    const terminal = startTerminal(workspace, { ...options, ...overrides })
    await terminal.waitFor('coder')
    return Object.assign(terminal, { send: (...lines) => terminal.type(lines.map((line) => `${line}\r`).join('')) })
  }
  return { model, workspace, reopen, terminal: await reopen() }
}

/** A TUI in the middle of a response, which ends when `finish` is called. */
export async function startBusyTui(later = [], options = {}) {
  const held = gate()
  const started = await startTui([{ text: ['Looking into it. ', held.wait, 'Found it.'] }, ...later], options)
  started.terminal.send('start')
  await started.terminal.waitFor('Looking into it.')
  return { ...started, finish: held.open }
}

export async function draftIsSaved(workspace, text) {
  const folder = `${(await workspace.project()).paths.project}/drafts`
  const saved = () => readdirSync(folder).filter((name) => name.endsWith('.json'))
  await expect
    .poll(() =>
      saved()
        .map((name) => workspace.read(`${folder}/${name}`))
        .join(),
    )
    .toContain(text)
}

export const occurrences = (text, part) => text.split(part).length - 1

/** The text of the last message of a request. */
export const lastText = (request) => request.messages.at(-1).text

export const sentText = (request) => JSON.stringify(request.messages)
