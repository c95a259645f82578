import type { StoreApi } from 'zustand/vanilla'
import { messageOf } from '../protocol/errors.ts'
import type { CommandInfo } from '../protocol/feature.ts'
import type { Delivery } from '../protocol/inbox.ts'
import type { ChildInfo } from '../protocol/live.ts'
import type { ModelInfo } from '../protocol/model.ts'
import type { Runtime } from '../protocol/runtime.ts'
import type { Composer } from './composer/composer.ts'
import type { Outbox, Outgoing } from './outbox.ts'
import type { Picker } from './picker.ts'
import type { Prompt } from './questions.ts'
import type { QueueView } from './queue-view.ts'
import type { SessionView } from './session-view.ts'
import type { SubagentSteer } from './subagents.ts'

export interface Notice {
  text: string
  level: 'info' | 'warning' | 'error'
}

/** What this screen knows beyond the session. */
export interface UiState {
  /** Absent until the first session is open. */
  sessionID?: string
  sending: Outgoing[]
  subagentSteers: SubagentSteer[]
  /** Whom the composer addresses, when that is not the session itself. */
  subagent?: ChildInfo
  /** Takes the keys from the composer. */
  overlay?: QueueView | Picker
  prompt?: Prompt
  notice?: Notice
  /** Stays above the composer, as the tour's instructions do. */
  guide?: { title: string; text: string }
  commands: CommandInfo[]
  model?: ModelInfo
  /** Why no model can be used. */
  modelProblem?: string
  /** What the last key did, when it was the exit key. */
  exitStep?: 'stopped' | 'warned'
  /** The live area is gone, and only the transcript is left. */
  closed?: boolean
}

/** What only the process around the screen can do. */
export interface Host {
  /** True when it is known to have worked. */
  copy(text: string): Promise<boolean>
  notify(text: string): void
  /** The help page, with the keys as they are bound. */
  help(commands: CommandInfo[]): string
  suspend(): Promise<void>
  exit(): void
}

export interface Settings {
  directory: string
  delivery: Delivery
  /** The configured effort. */
  variant?: string
}

/** The parts of one running TUI. Every action is a function of this. */
export interface Tui {
  runtime: Runtime
  view: SessionView
  ui: StoreApi<UiState>
  composer: Composer
  outbox: Outbox
  settings: Settings
  host: Host
}

const INFO_MS = 4000

/** Good news fades by itself. A warning or an error stays until the user's next action. */
export function say({ ui }: Pick<Tui, 'ui'>, text: string, level: Notice['level'] = 'info'): void {
  const notice = { text, level }
  ui.setState({ notice })
  if (level !== 'info') return
  setTimeout(
    () => ui.getState().notice === notice && ui.setState({ notice: undefined, exitStep: undefined }),
    INFO_MS,
  ).unref()
}

/** Starts `work` at once, and shows its failure. */
export function attempt(tui: Tui, work: () => unknown): void {
  const run = async (): Promise<unknown> => work()
  run().catch((error: unknown) => say(tui, messageOf(error), 'error'))
}

export const closeOverlay = ({ ui }: Tui): void => ui.setState({ overlay: undefined })

/** The open session's id, once there is one. */
export function sessionOf({ ui }: Tui): Promise<string> {
  return new Promise((resolve) => {
    const look = ({ sessionID }: UiState): void => {
      if (!sessionID) return
      stop()
      resolve(sessionID)
    }
    const stop = ui.subscribe(look)
    look(ui.getState())
  })
}

export const generationOf = async ({ runtime }: Tui, sessionID: string): Promise<string | null> =>
  (await runtime.send('session.steering', { sessionID })).generation
