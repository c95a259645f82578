import { withoutSecrets } from '../common/secrets.ts'
import { messageOf } from '../protocol/errors.ts'
import { newID, newRowID } from '../protocol/ids.ts'
import type { Row, Schedule } from '../protocol/inbox.ts'
import type { Entry, Transaction } from '../protocol/journal.ts'
import type { Notice } from '../protocol/messages.ts'
import type { ModelInfo } from '../protocol/model.ts'
import type { SessionEvent } from '../protocol/runtime.ts'
import type { BackgroundJob, Child, ChildOptions, Completion, Session } from '../protocol/session.ts'
import type { SessionState } from '../protocol/state.ts'
import type { Journal } from '../protocol/storage.ts'
import { inputOf } from '../session/change.ts'
import { reduce } from '../session/reducer.ts'
import { toRow } from '../session/rows.ts'
import { Channel } from './channel.ts'
import { spawnChild } from './children.ts'
import { complete } from './completion.ts'
import type { Environment } from './environment.ts'
import { Gate } from './gate.ts'
import { Scheduler } from './scheduler.ts'
import type { Sessions } from './sessions.ts'
import type { Turn } from './turn.ts'

const holdsTypedText = ({ type }: Entry): boolean => type === 'input.added' || type === 'history.copied'

/** A session that this process writes. Every change to its state goes through `commit`. */
export class OpenSession implements Session {
  readonly channel = new Channel((error) => this.notice('warning', `An update was not handled: ${messageOf(error)}`))
  readonly gate = new Gate()
  readonly jobs = new Map<string, BackgroundJob>()
  readonly scheduler = new Scheduler(this)
  parent: OpenSession | undefined
  turn?: Turn
  /** How many clients watch it. */
  watchers = 0
  /** Nothing is written until there is something to keep. */
  lazy = false
  /** Steers that wait for a hook's verdict keep their order in this chain. */
  admissions: Promise<unknown> = Promise.resolve()

  constructor(
    readonly sessions: Sessions,
    readonly state: SessionState,
    readonly journal: Journal,
  ) {}

  get environment(): Environment {
    return this.sessions.environment
  }
  get id(): string {
    return this.state.info.id
  }
  get directory(): string {
    return this.state.info.directory
  }
  get folder(): string {
    return this.journal.folder
  }
  get readOnly(): boolean {
    return this.state.selection.mode === 'plan' || (this.parent?.readOnly ?? false)
  }
  get attended(): boolean {
    return this.environment.attended
  }
  /** The turn that can still take a steer. */
  get activeTurn(): Turn | undefined {
    return this.turn?.cancelled.aborted ? undefined : this.turn
  }

  commit(...entries: Entry[]): void {
    const transaction = this.transactionOf(entries)
    if (this.lazy && !entries.some(holdsTypedText)) {
      this.journal.defer(transaction)
    } else {
      // A request's record is only a diagnostic, and a sync for it would hold up the request itself.
      this.journal.append(transaction, { sync: entries.some(({ type }) => type !== 'llm.request') })
      this.lazy = false
    }
    this.apply(transaction)
  }

  /** For what has happened whether or not the disk has room. The line is then written ahead of the next one. */
  record(...entries: Entry[]): void {
    const { seq } = this.state
    try {
      this.commit(...entries)
    } catch (error) {
      if (this.state.seq !== seq) throw error
      const transaction = this.transactionOf(entries)
      this.journal.defer(transaction)
      this.apply(transaction)
    }
  }

  history(): Transaction[] {
    return this.journal.read()
  }

  note(text: string): void {
    this.record({ type: 'note.added', id: newID('msg'), text: withoutSecrets(text) })
  }

  notice(level: Notice['level'], text: string): void {
    this.record({ type: 'notice.added', id: newID('msg'), level, text: withoutSecrets(text) })
  }

  async model(): Promise<ModelInfo> {
    return (await this.environment.models.resolve(this.state.selection.model)).info
  }

  row(id: string): Row {
    return toRow(this.state, inputOf(this.state, id))
  }

  schedule(text: string, schedule: Schedule): Row {
    const id = newRowID(this.id)
    this.commit({ type: 'input.added', input: { id, messageID: newID('msg'), kind: 'followup', text, schedule } })
    this.scheduler.advance()
    return this.row(id)
  }

  spawn(options: ChildOptions): Promise<Child> {
    return spawnChild(this, options)
  }

  complete(completion: Completion, signal: AbortSignal): Promise<string> {
    return complete(this, completion, signal)
  }

  subscribe(listener: (event: SessionEvent) => void): () => void {
    return this.channel.subscribe(listener)
  }

  private transactionOf(entries: Entry[]): Transaction {
    return { seq: this.state.seq + 1, time: Date.now(), entries }
  }

  private apply(transaction: Transaction): void {
    const before = this.state.info.title
    const { messages, inputs, receipts } = reduce(this.state, transaction)
    const rows = [...inputs.values()].filter(({ isRow }) => isRow).map((input) => toRow(this.state, input))
    const title = before && before !== this.state.info.title ? this.state.info.title : undefined
    const changes = { messages: [...messages.values()], rows, receipts: [...receipts.values()], title }
    this.channel.publish({ type: 'committed', transaction, changes })
  }
}
