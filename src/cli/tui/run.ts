import { constants } from 'node:os'
import { setImmediate, setTimeout } from 'node:timers/promises'
import { handleInput } from '../../../components/input/handle-input.ts'
import { helpText } from '../../../components/input/help.ts'
import type { KeyedTui } from '../../../components/parts/context.ts'
import { createKeymap } from '../../../keymaps/keymap.ts'
import { TillerError } from '../../protocol/errors.ts'
import type { ChoiceRequest } from '../../protocol/live.ts'
import type { Project } from '../../protocol/project.ts'
import type { Runtime } from '../../protocol/runtime.ts'
import { refreshCommands } from '../../store/commands.ts'
import { createTui } from '../../store/create-tui.ts'
import { farewell } from '../../store/farewell.ts'
import { lazyRuntime } from '../../store/lazy-runtime.ts'
import { askLocally } from '../../store/questions.ts'
import { createSessionView } from '../../store/session-view.ts'
import { showSession } from '../../store/sessions.ts'
import { sendLine } from '../../store/submit.ts'
import { attempt, say, type Tui } from '../../store/tui.ts'
import { chooseSession } from '../choose-session.ts'
import { EXIT } from '../exit.ts'
import type { SessionFlags } from '../flags.ts'
import { openComposer } from '../terminal/open-composer.ts'
import { openTerminal } from '../terminal/terminal.ts'
import { copyToClipboard, notify } from './desktop.ts'
import { holdable } from './held-events.ts'
import type { Mounted } from './mount.tsx'
import { RenderGate } from './render-gate.ts'

/** What `connect` can do with the screen, which is up before there is a runtime. */
export interface Screen {
  print(text: string): void
  /** Resolves to the label that the user picks. */
  ask(request: ChoiceRequest & { detail: string }): Promise<string>
}

export interface Connection {
  runtime: Runtime
  /** Called once the first session is on screen. */
  started?(tui: Tui): void | Promise<void>
  close?(): Promise<void>
}

export interface TuiOptions {
  /** Gives this machine's settings: keys, notifications, steering and the composer's history. */
  project: Project
  /** The runtime is on another machine, so the files of `project` are not the ones that it works on. */
  isElsewhere?: boolean
  /** Called after the first frame. Keys are taken meanwhile, and messages wait for it. */
  connect(screen: Screen): Promise<Connection>
  session?: SessionFlags
  prompt?: string
  /** With `--session ID` after it, this is shown on exit as the way back. */
  resumeCommand?: string
}

/** How long an exit waits for messages that are on their way. Those that miss it are kept as the draft. */
const LAST_SENDS_MS = 1000

function requireTerminal(): void {
  if (process.stdin.isTTY && process.stdout.isTTY) return
  throw new TillerError('invalid', 'This needs a terminal. In a script or a pipe, use `tiller run "your prompt"`.')
}

/** The terminal is taken before Ink loads, so that what is typed meanwhile is in the first frame. */
async function mountWithTypedKeys(tui: KeyedTui, gate: RenderGate): Promise<Mounted> {
  const { mount } = await import('./mount.tsx')
  await setImmediate()
  return mount(tui, gate)
}

/** Runs the TUI on any runtime until the user leaves, and resolves to the exit code. */
export async function runTui(options: TuiOptions): Promise<number> {
  requireTerminal()
  const { project, isElsewhere, connect, session = {}, prompt, resumeCommand } = options
  const { config, env, directory } = project
  const keymap = createKeymap(config.keybinds)
  const ended = deferred<number>()
  const loaded = deferred<Runtime>()
  const runtime = holdable(lazyRuntime(loaded.promise))
  const gate = new RenderGate()
  const terminal = openTerminal({
    onInput(input) {
      if (keymap.lookup('composer', input) === 'input_submit_steer') gate.closeBriefly()
      handleInput(tui, keymap, input)
    },
    onEnd: (signal) => ended.resolve(128 + constants.signals[signal]),
    pauseScreen: (work) => runtime.holdDuring(async () => (await mounting).pause(work)),
  })
  const composer = openComposer(project, runtime, terminal, isElsewhere)
  const tui: Tui = createTui({
    runtime,
    composer,
    view: createSessionView(runtime),
    settings: { directory, delivery: config.steering?.delivery ?? 'now', variant: config.variant },
    host: {
      copy: (text) => copyToClipboard(text, env),
      notify: (text) => notify(config.notifications, text, env),
      help: (commands) => helpText(keymap, commands),
      suspend: terminal.suspend,
      exit: () => ended.resolve(EXIT.done),
    },
  })
  if (keymap.conflicts.length > 0) say(tui, keymap.conflicts.join('\n'), 'warning')
  if (prompt?.trim()) attempt(tui, () => sendLine(tui, { text: prompt, files: [] }))
  const mounting = mountWithTypedKeys({ ...tui, keymap }, gate)
  const screen = await mounting
  screen.waitUntilExit().catch(ended.reject)

  let connection: Connection | undefined
  async function start(): Promise<void> {
    await screen.waitUntilRenderFlush()
    // Loading the runtime blocks, so keys that were typed during start-up are read and drawn first.
    await setImmediate()
    await screen.waitUntilRenderFlush()
    connection = await connect({ print: (text) => tui.view.print({ text }), ask: (asked) => askLocally(tui, asked) })
    loaded.resolve(connection.runtime)
    await showSession(tui, await chooseSession(connection.runtime, session))
    attempt(tui, () => refreshCommands(tui))
    attempt(tui, () => connection?.started?.(tui))
  }
  start().catch(ended.reject)

  try {
    const code = await ended.promise
    tui.ui.setState({ closed: true })
    const settled = tui.outbox.inOrder(async () => {})
    if (connection) await Promise.race([settled, setTimeout(LAST_SENDS_MS)])
    return code
  } finally {
    tui.ui.setState({ closed: true })
    terminal.close()
    tui.outbox.returnAll()
    try {
      await Promise.all([composer.flush(), connection?.close?.()])
    } finally {
      if (resumeCommand) tui.view.print({ text: farewell(tui, resumeCommand) })
      tui.view.close()
      await Promise.race([screen.waitUntilRenderFlush(), setTimeout(LAST_SENDS_MS)])
      screen.unmount()
    }
  }
}

function deferred<Value>(): { promise: Promise<Value>; resolve(value: Value): void; reject(error: unknown): void } {
  let resolve: (value: Value) => void = () => {}
  let reject: (error: unknown) => void = () => {}
  const promise = new Promise<Value>((...settle) => {
    ;[resolve, reject] = settle
  })
  return { promise, resolve, reject }
}
