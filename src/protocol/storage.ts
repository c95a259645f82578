import type { Transaction } from './journal.ts'
import type { SessionInfo } from './state.ts'

/** A session's journal, held by its one writer. */
export interface Journal {
  readonly folder: string
  /** Writes this line after any deferred ones, or throws and leaves the file as it was. */
  append(transaction: Transaction, options: { sync: boolean }): void
  /** Keeps the line in memory until the next `append`. */
  defer(transaction: Transaction): void
  read(): Transaction[]
  close(): void
}

export interface SessionSummary {
  info: SessionInfo
  hasSchedule: boolean
}

export interface SessionStorage {
  /** Nothing is on disk until the first `append`. */
  create(id: string): Journal
  /** Takes the session's lock, or throws a `conflict` that names the process that holds it. */
  open(id: string): { journal: Journal; transactions: Transaction[] }
  /** Reads without the lock. `held` says that a live process has it. */
  peek(id: string): { transactions: Transaction[]; held: boolean }
  /** `atHand` has the summaries that need no reading. */
  list(
    summarize: (transactions: Transaction[]) => SessionSummary,
    atHand: Map<string, SessionSummary>,
  ): Promise<SessionSummary[]>
  /** The id of the session that was last written to, subagents' aside. */
  latest(): string | undefined
  remove(id: string): void
}
