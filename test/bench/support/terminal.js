import { spawn } from '@lydell/node-pty'
import xterm from '@xterm/headless'
import { patiently } from './patience.js'
import { usageOf } from './usage.js'

const SIZE = { cols: 120, rows: 40 }
/** With the terminal's own echo off before the launch, a key on the screen is one that the agent drew. */
const LAUNCHER = 'stty -echo; printf waiting; read -r _; exec "$@"'

/** Runs a command in a pty. Times are those at which output was read, so the emulator's own work is left out. */
export async function startTerminal(command, { cwd, env }) {
  const emulator = new xterm.Terminal({ ...SIZE, allowProposedApi: true })
  const child = spawn('/bin/sh', ['-c', LAUNCHER, 'sh', ...command], { name: 'xterm-256color', ...SIZE, cwd, env })
  const watchers = new Set()
  let running = true
  const exited = new Promise((resolve) => child.onExit(() => emulator.write('', resolve))).then(() => {
    running = false
  })

  function screen() {
    const buffer = emulator.buffer.active
    const line = (_, row) => buffer.getLine(buffer.baseY + row).translateToString(true)
    return Array.from({ length: SIZE.rows }, line).join('\n').trimEnd()
  }

  emulator.onData((answer) => child.write(answer))
  child.onData((data) => {
    const at = performance.now()
    emulator.write(data, () => {
      if (watchers.size === 0 || emulator.modes.synchronizedOutputMode) return
      const shown = screen()
      for (const watcher of watchers) if (shown.includes(watcher.text)) watcher.resolve(at)
    })
  })

  const terminal = {
    screen,
    usage: () => usageOf(child.pid),
    signal: (name) => child.kill(name),
    /** Returns when the keys were sent. */
    press(keys) {
      const at = performance.now()
      child.write(keys)
      return at
    },
    /** Resolves to when a frame next shows the text. Call it before whatever brings that about has been drawn. */
    shows(text) {
      const watcher = { text }
      const seen = new Promise((resolve, reject) => {
        watchers.add(Object.assign(watcher, { resolve }))
        exited.then(() => reject(new Error(`${command[0]} ended. The screen shows:\n${screen()}`)))
      })
      const complaint = () => `"${text}" never appeared. The screen shows:\n${screen()}`
      return patiently(seen, complaint).finally(() => watchers.delete(watcher))
    },
    async close() {
      if (!running) return
      child.kill('SIGTERM')
      const force = setTimeout(() => child.kill('SIGKILL'), 3000)
      await exited
      clearTimeout(force)
    },
  }
  await terminal.shows('waiting')
  emulator.reset()
  return Object.assign(terminal, { launchedAt: terminal.press('\r') })
}
