import { messageOf, TillerError } from '../protocol/errors.ts'
import { newID } from '../protocol/ids.ts'
import type { Entry, Transaction } from '../protocol/journal.ts'
import type { SessionEvent } from '../protocol/runtime.ts'
import type { SessionInfo, SessionState } from '../protocol/state.ts'
import type { SessionSummary } from '../protocol/storage.ts'
import { UNTITLED } from '../session/queue.ts'
import { emptyState, fold, reduce } from '../session/reducer.ts'
import { waitingRows } from '../session/rows.ts'
import { announce } from './announce.ts'
import type { Environment } from './environment.ts'
import { stopAllJobs } from './jobs.ts'
import { OpenSession } from './open-session.ts'
import { Questions } from './questions.ts'
import { recoveryOf } from './recovery.ts'

type NewSession = Partial<Omit<SessionInfo, 'id' | 'time'>> & {
  lazy?: boolean
  entries?: Entry[]
  parent?: OpenSession
}

function summarize(state: SessionState): SessionSummary {
  return { info: state.info, hasSchedule: waitingRows(state).some((row) => row.schedule && row.status === 'queued') }
}

function foldStored(id: string, transactions: Transaction[]): SessionState {
  try {
    return fold(transactions)
  } catch (error) {
    throw new TillerError(
      'storage',
      `The journal of ${id} is damaged (${messageOf(error)}). It was left as it is.`,
      'damaged',
    )
  }
}

/** The sessions of one project, and which of them this process has open. */
export class Sessions {
  readonly opened = new Map<string, OpenSession>()
  readonly listeners = new Set<(sessionID: string, event: SessionEvent) => void>()
  readonly questions = new Questions()
  private readonly closing = new Map<OpenSession, Promise<void>>()

  constructor(readonly environment: Environment) {}

  create({ lazy = false, entries = [], parent, ...fields }: NewSession): OpenSession {
    const info = this.newInfo(newID('ses'), fields)
    const session = new OpenSession(this, emptyState(), this.environment.storage.create(info.id))
    session.lazy = lazy
    session.parent = parent
    return this.register(session, [{ type: 'session.created', info }, ...entries])
  }

  open(id: string): OpenSession {
    const known = this.opened.get(id)
    if (known) return known
    const { journal, transactions } = this.environment.storage.open(id)
    try {
      const state = foldStored(id, transactions)
      const session = this.register(new OpenSession(this, state, journal), recoveryOf(state, this.newInfo(id)))
      session.scheduler.advance()
      return session
    } catch (error) {
      journal.close()
      throw error
    }
  }

  /** A session's state for reading. It takes no lock, and shows a crashed session as opening it would leave it. */
  peek(id: string): Readonly<SessionState> {
    const open = this.opened.get(id)
    if (open) return open.state
    const { transactions, held } = this.environment.storage.peek(id)
    const state = foldStored(id, transactions)
    const entries = held ? [] : recoveryOf(state, this.newInfo(id))
    reduce(state, { seq: state.seq, time: state.info.time.updated, entries })
    return state
  }

  /** Latest first. */
  async list(): Promise<SessionSummary[]> {
    const atHand = new Map([...this.opened].map(([id, { state }]) => [id, summarize(state)]))
    const summaries = await this.environment.storage.list((transactions) => summarize(fold(transactions)), atHand)
    return summaries.sort((a, b) => b.info.time.updated - a.info.time.updated || b.info.id.localeCompare(a.info.id))
  }

  close(session: OpenSession): Promise<void> {
    if (this.opened.get(session.id) !== session) return Promise.resolve()
    const closed = this.closing.get(session) ?? this.shutDown(session).finally(() => this.closing.delete(session))
    this.closing.set(session, closed)
    return closed
  }

  /** Present while the session is closing, when it can no longer run a row or keep a watcher. */
  closingOf(id: string): Promise<void> | undefined {
    const session = this.opened.get(id)
    return session && this.closing.get(session)
  }

  private async shutDown(session: OpenSession): Promise<void> {
    await session.scheduler.stop()
    await stopAllJobs(session)
    await Promise.allSettled(this.environment.features.map(async (feature) => feature.sessionClosing?.(session)))
    this.opened.delete(session.id)
    session.journal.close()
  }

  private newInfo(
    id: string,
    { title = UNTITLED, directory = this.environment.directory, ...links }: NewSession = {},
  ): SessionInfo {
    const now = Date.now()
    return { id, title, directory, ...links, time: { created: now, updated: now } }
  }

  private register(session: OpenSession, entries: Entry[]): OpenSession {
    session.subscribe((event) => {
      for (const listener of this.listeners) session.channel.tell(listener, session.id, event)
    })
    try {
      // A stored session opens on a full disk too, but a new one that cannot be stored is refused.
      if (session.state.seq === 0) session.commit(...entries)
      else if (entries.length > 0) session.record(...entries)
    } catch (error) {
      session.journal.close()
      throw error
    }
    this.opened.set(session.id, session)
    announce(session, (feature) => feature.sessionOpened?.(session))
    return session
  }
}
