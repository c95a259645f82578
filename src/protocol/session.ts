import type { Delivery, Row, Schedule } from './inbox.ts'
import type { Entry, Transaction } from './journal.ts'
import type { JobInfo } from './live.ts'
import type { Notice } from './messages.ts'
import type { ModelInfo } from './model.ts'
import type { SessionEvent } from './runtime.ts'
import type { SessionState, TurnOutcome } from './state.ts'
import type { Job, ToolResult } from './tool.ts'

export interface BackgroundJob {
  info: JobInfo
  job: Job
  /** Present once it has ended. */
  result?: ToolResult
}

export interface ChildOptions {
  title: string
  prompt: string
  /** The call that starts it. */
  partID: string
  readOnly?: boolean
  /** Another working directory, such as a worktree. */
  directory?: string
  model?: string
}

export interface Child {
  session: Session
  /** Never rejects. `undelivered` holds the steers that came too late for it. */
  done: Promise<{ outcome: TurnOutcome; text: string; error?: string; undelivered: string[] }>
  /** False when its turn is over or the steer was refused. */
  steer(text: string, delivery: Delivery): Promise<boolean>
  stop(): void
}

export interface Completion {
  model?: string
  system: string
  prompt: string
}

/** An open session, as tools and features see it. */
export interface Session {
  readonly id: string
  readonly directory: string
  /** Where its side files go. */
  readonly folder: string
  readonly state: Readonly<SessionState>
  readonly parent: Session | undefined
  /** Plan mode, or a read-only subagent. */
  readonly readOnly: boolean
  /** Whether a person can answer questions. */
  readonly attended: boolean
  /** Background jobs by id, ended ones included. */
  readonly jobs: ReadonlyMap<string, BackgroundJob>
  /** Appends one transaction, or throws and changes nothing. */
  commit(...entries: Entry[]): void
  history(): Transaction[]
  /** Tells the model at the next step. It starts no turn. */
  note(text: string): void
  notice(level: Notice['level'], text: string): void
  model(): Promise<ModelInfo>
  /** Adds a follow-up that waits for its time. */
  schedule(text: string, schedule: Schedule): Row
  spawn(options: ChildOptions): Promise<Child>
  /** One question to a model, with no tools and no history. Its cost is added to this session's. */
  complete(completion: Completion, signal: AbortSignal): Promise<string>
  subscribe(listener: (event: SessionEvent) => void): () => void
}
