import type { Input, Receipt } from './inbox.ts'
import type { Message, Note } from './messages.ts'

export interface SessionInfo {
  id: string
  title: string
  directory: string
  /** Set on a subagent's session. */
  parentID?: string
  forkedFrom?: string
  time: { created: number; updated: number }
}

/** What the user chose for this session; an absent field means the configured default. */
export interface Selection {
  model?: string
  variant?: string
  mode?: 'plan' | 'build'
}

export type TurnOutcome = 'completed' | 'cancelled' | 'failed' | 'crashed' | 'vetoed'

export interface ActiveTurn {
  generation: string
  inputID: string
  startedAt: number
  /** Whether its row has entered history. */
  applied: boolean
}

/**
 * The fold of a journal. The reducer changes the arrays and maps in place, so that a step costs the same in a long
 * session as in a short one, but it replaces every message and input that changes: compare those by identity.
 */
export interface SessionState {
  seq: number
  info: SessionInfo
  selection: Selection
  /** Fixed by the first request. */
  system?: string
  messages: Message[]
  /** Message id to index in `messages`. */
  positions: Map<string, number>
  /** Runs of messages that undo set aside, latest last. */
  undone: Message[][]
  /** Every input, oldest first. */
  inputs: Map<string, Input>
  /** Message id to input id. */
  inputOfMessage: Map<string, string>
  /** Ids of the waiting rows, queued and paused, in order. */
  queue: string[]
  /** As `queue`, but rows keep their place in it while their steer is pending, in case that is withdrawn. */
  places: string[]
  /** Ids of the pending steers, in order. */
  pending: string[]
  /** By client id, oldest first. */
  receipts: Map<string, { receipt: Receipt; fingerprint: string; inputID?: string }>
  /** Notes that wait for the next boundary. */
  notes: Note[]
  /** The latest text of each reminder that the model can still see. */
  reminders: Map<string, string>
  turn?: ActiveTurn
  lastTurn?: { generation: string; inputID: string; outcome: TurnOutcome; error?: string }
  usage: {
    /** Dollars spent, subagents and summaries included; absent while no price is known. */
    cost?: number
    /** Tokens spent, not counting cache reads. */
    spent: number
    /** The size of the latest request with its response; absent when unknown. */
    context?: number
  }
  features: Map<string, unknown>
}
