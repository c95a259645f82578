import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'
import { fillIn, ROOT } from './agent.js'
import { startModel } from './model.js'
import { patiently } from './patience.js'
import { startTerminal } from './terminal.js'

/** About as long as a person takes to start typing, during which an agent may go on loading. */
const SETTLE_MS = 1000
const BEFORE_ENTER_MS = 200

function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content))
  }
}

/** Gives `scenario` a scripted model, a scratch home and a Git project, with none of the developer's keys or settings. */
export async function onStage(description, scenario) {
  const base = mkdtempSync(join(tmpdir(), 'tiller-bench-'))
  const remove = () => rmSync(base, { recursive: true, force: true, maxRetries: 10 })
  process.once('exit', remove)
  const home = join(base, 'home')
  const cwd = join(base, 'project')
  const model = await startModel()
  const agent = fillIn(description, { url: model.url, home, node: process.execPath, root: ROOT })
  const env = { PATH: process.env.PATH, HOME: home, LANG: 'C.UTF-8', ...agent.env }
  const closers = []

  const stage = {
    agent,
    model,
    home,
    write: (files) => writeFiles(cwd, files),
    async launch(args = [], more = {}) {
      const terminal = await startTerminal([...agent.command, ...args], { cwd, env: { ...env, ...more } })
      closers.push(terminal.close)
      /** Types the text, pauses so that it is not taken for a paste, and returns when the key was pressed. */
      async function send(text, key = agent.keys.submit) {
        terminal.press(text)
        await terminal.shows(text)
        await sleep(BEFORE_ENTER_MS)
        return terminal.press(key)
      }
      return Object.assign(terminal, { send })
    },
    /** A launch whose `liveHeapKiB` is the JavaScript heap after a full collection. */
    async launchWithHeap(args) {
      const file = join(base, 'heap')
      const probe = JSON.stringify(join(import.meta.dirname, 'heap-probe.cjs'))
      const terminal = await stage.launch(args, { HEAP_FILE: file, NODE_OPTIONS: `--require ${probe}` })
      async function liveHeapKiB() {
        rmSync(file, { force: true })
        terminal.signal('SIGUSR2')
        while (!(existsSync(file) && readFileSync(file, 'utf8'))) await sleep(20)
        return Number(readFileSync(file, 'utf8')) / 1024
      }
      return Object.assign(terminal, {
        liveHeapKiB: () => patiently(liveHeapKiB(), () => 'The heap was never reported.'),
      })
    },
    async open() {
      const terminal = await stage.launch()
      await terminal.shows(agent.ready)
      await sleep(SETTLE_MS)
      return terminal
    },
    /** One `tiller run` in which the model makes the calls, one a step, and then answers. Returns the requests. */
    async run({ args = [], config = {}, calls = [], answer = 'Done.' }) {
      const [file, ...words] = agent.command
      const options = { cwd, extendEnv: false, env: { ...env, TILLER_CONFIG_CONTENT: JSON.stringify(config) } }
      const child = execa(file, [...words, 'run', ...args, 'Look into the retry limit.'], {
        ...options,
        stdin: 'ignore',
      })
      closers.push(() => child.kill())
      async function play() {
        const requests = [await model.next()]
        for (const [tool, input] of calls) {
          requests.at(-1).call(tool, input)
          requests.push(await model.next())
        }
        requests.at(-1).say(answer)
        return requests
      }
      return (await Promise.all([play(), child]))[0]
    },
  }
  try {
    writeFiles(home, agent.files)
    stage.write({ 'README.md': '# Example\n' })
    await execa('git', ['init', '--quiet'], { cwd, env, extendEnv: false })
    return await scenario(stage)
  } finally {
    for (const close of closers) await close()
    model.close()
    process.off('exit', remove)
    remove()
  }
}
