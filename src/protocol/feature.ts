import type { Input } from './inbox.ts'
import type { RequestTrace } from './journal.ts'
import type { ChoiceRequest } from './live.ts'
import type { Attachment, Message } from './messages.ts'
import type { ModelInfo, ModelRequest } from './model.ts'
import type { Session } from './session.ts'
import type { Lane, Tool, ToolResult } from './tool.ts'

type Awaitable<Value> = Value | Promise<Value>

/** Something the model should keep in mind. It enters history as a note whenever its text changes. */
export interface Reminder {
  key: string
  text: string
  /** It changes as the work goes on: the goal, todos, running jobs. */
  dynamic?: boolean
  /** Only worth saying to replace an earlier text, as "no jobs are running" is. */
  onlyAsUpdate?: boolean
}

/** The next request, while features may still change it. */
export interface StepPlan {
  readonly model: ModelInfo
  /** Already cut down to the model's profile and to what the rules admit. */
  tools: Tool[]
  /** Starts as the user's explicit choice, if there is one. */
  variant?: string
  reminders: Reminder[]
  /** Texts that close this one request and are not stored. */
  tail: string[]
  /** The turn fails once it has taken this many steps since the user last spoke. */
  stepLimit: number
  /** Recorded on `llm.request`. */
  trace: RequestTrace
}

export interface Veto {
  veto: string
}

export interface CallInfo {
  tool: string
  input: unknown
  lane: Lane
  partID: string
}

export interface CommandInfo {
  /** Without the slash. */
  name: string
  description: string
  /** Such as `[title]`. */
  argumentHint?: string
  /** It only shows something, so it runs at once. Any other command is a row, and waits for the turn to end. */
  immediate?: boolean
}

export interface CommandResult {
  /** Shown to the user. */
  text?: string
  format?: 'plain' | 'markdown' | 'diff'
  /** Sent to the model as the user's message. */
  prompt?: string
  /** Offered back to the composer, as an undone prompt is. */
  draft?: string
  /** The attachments that go with `draft`. */
  files?: Attachment[]
}

export interface CommandContext {
  session: Session
  cancelled: AbortSignal
  /** As in `ToolContext`. Only a command that is not immediate can ask. */
  ask(request: ChoiceRequest): Promise<string[]>
}

export interface Command extends CommandInfo {
  run(argument: string, context: CommandContext): Awaitable<CommandResult>
}

/**
 * One optional behaviour. Configuration becomes a list of these, consulted in order; one that is off is absent.
 * Esc never waits for a hook that is given a signal.
 */
export interface Feature {
  name: string
  /** Asked before every step. Return the same tool objects while nothing has changed, or the prompt cache is lost. */
  tools?(session: Session): Awaitable<Tool[]>
  /** A section of the system text, asked for once in a session's life. */
  instructions?(session: Session): Awaitable<string | undefined>
  commands?(): Awaitable<Command[]>
  planStep?(plan: StepPlan, session: Session): Awaitable<void>
  /** Sees the finished request, and returns more to record about it. */
  traceRequest?(request: ModelRequest): RequestTrace
  /** Asked as a row starts, and before a steer is accepted. */
  admit?(text: string, session: Session, signal: AbortSignal): Awaitable<Veto | undefined>
  /** Asked once the call holds its lane and has its permission. */
  beforeTool?(call: CallInfo, session: Session, signal: AbortSignal): Awaitable<Veto | undefined>
  afterTool?(call: CallInfo, result: ToolResult, session: Session, signal: AbortSignal): Awaitable<ToolResult>
  beforeCompaction?(session: Session, signal: AbortSignal): Awaitable<void>
  /** Text to add to the summary that replaces `covered`. */
  summaryAppendix?(covered: Message[], session: Session): string | undefined
  /** The model has finished. Returning a text makes it a note, and the turn goes on. */
  beforeStop?(session: Session, signal: AbortSignal): Awaitable<string | undefined>
  /** A row has entered history. */
  turnStarted?(input: Input, session: Session): void
  turnEnded?(session: Session): void
  sessionOpened?(session: Session): void
  /** The session can still be written to. */
  sessionClosing?(session: Session): Awaitable<void>
  /** A stored session is gone, with its subagents' sessions. */
  sessionDeleted?(): Awaitable<void>
  close?(): Awaitable<void>
}
