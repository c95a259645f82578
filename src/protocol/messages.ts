/** Signatures and other provider data. It goes back to the provider exactly as it came. */
export type ProviderMeta = Record<string, Record<string, unknown>>

/** `input` leaves out cached tokens, and `output` leaves out reasoning: the five counts add up to the total. */
export interface Tokens {
  input: number
  output: number
  reasoning: number
  cache: { read: number; write: number }
}

/** A file's content, held in a `data:` URL so that it outlives the file. */
export interface Attachment {
  mime: string
  url: string
  filename?: string
}

export interface TextPart {
  id: string
  type: 'text'
  text: string
  meta?: ProviderMeta
}

export interface ReasoningPart {
  id: string
  type: 'reasoning'
  text: string
  meta?: ProviderMeta
}

export interface FilePart extends Attachment {
  id: string
  type: 'file'
}

export interface StoredResult {
  /** What the model reads. */
  text: string
  /** Absent on success. Only `error` counts as a failure of the tool. */
  outcome?: 'error' | 'denied' | 'skipped' | 'backgrounded' | 'interrupted'
  /** A few words for the transcript, such as `142 lines`. */
  summary?: string
  /** A unified diff of the files that the call changed. */
  diff?: string
  media?: Attachment[]
  /** Repository instructions that this call brought to light. The model reads them after `text`. */
  instructions?: string
  /** Facts for later code, such as a file's hash or verification envelopes. The model never sees them. */
  record?: Record<string, unknown>
}

export type JobResult = Pick<StoredResult, 'outcome' | 'summary' | 'record'>

export interface ToolPart {
  id: string
  type: 'tool'
  callID: string
  tool: string
  input: unknown
  /** Why the model's arguments could not be read. Such a call is answered with an error and never runs. */
  malformed?: string
  meta?: ProviderMeta
  startedAt?: number
  endedAt?: number
  result?: StoredResult
  /** How its background job ended. The model is told in a note, and `result` stays as it was sent. */
  jobResult?: JobResult
  /** Calls that this one made through the dispatcher. */
  children?: ToolPart[]
}

export type AssistantPart = TextPart | ReasoningPart | ToolPart

interface BaseMessage {
  id: string
  time: number
  /** Copied from another session by a fork. */
  copied?: true
}

export interface UserMessage extends BaseMessage {
  role: 'user'
  origin: 'prompt' | 'steer' | 'shell' | 'command'
  inputID: string
  parts: (TextPart | FilePart)[]
  /** What the user typed, when a slash command expanded to `parts`. */
  typed?: string
  /** It waited in the queue, so its author had not seen the reply before it. */
  writtenEarlier?: true
}

export type FinishReason = 'stop' | 'tool-calls' | 'length' | 'content-filter' | 'other' | 'steered' | 'cancelled'

export interface AssistantMessage extends BaseMessage {
  role: 'assistant'
  /** `provider/model`. Absent for the call that a `!shell` line makes. */
  model?: string
  /** Identifies the system text, tools and summary that it was generated under. */
  prefix?: string
  parts: AssistantPart[]
  finishReason: FinishReason
  /** Absent when the provider reported none. */
  tokens?: Tokens
  /** US dollars; absent when the price is unknown. */
  cost?: number
}

/** Text that Tiller wrote for the model: a reminder, or the end of a background job. */
export interface Note extends BaseMessage {
  role: 'note'
  text: string
  /** Set on reminders, which are repeated only when their text changes. */
  key?: string
}

/** Text that Tiller wrote for the user. The model never sees it. */
export interface Notice extends BaseMessage {
  role: 'notice'
  level: 'info' | 'warning' | 'error'
  text: string
}

/** Stands in for everything before it, except the messages in `keep`. */
export interface Summary extends BaseMessage {
  role: 'summary'
  text: string
  keep: string[]
}

export type Message = UserMessage | AssistantMessage | Note | Notice | Summary
