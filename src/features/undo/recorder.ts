import { lstatSync } from 'node:fs'
import { join, relative } from 'node:path'
import { realPath } from '../../common/paths.ts'
import { span } from '../../common/profiler.ts'
import { messageOf } from '../../protocol/errors.ts'
import type { CallInfo } from '../../protocol/feature.ts'
import type { ToolPart, UserMessage } from '../../protocol/messages.ts'
import type { Session } from '../../protocol/session.ts'
import { SNAPSHOT_KEY_PREFIX, type Snapshots } from '../../protocol/snapshots.ts'
import type { ToolResult } from '../../protocol/tool.ts'
import { callsIn } from '../../session/calls.ts'

/** Starting Git takes the process a few milliseconds, so a snapshot lets the model request go out first. */
const HEAD_START_MS = 100
/** The clock that stamps files can be a tick behind. */
const CLOCK_LAG_MS = 20
const FILE_TOOLS = ['edit', 'write', 'apply_patch', 'notebook_edit']

/** The files around one turn. */
export interface TurnSnapshots {
  before: string
  /** Absent when Tiller ended before it could take one. */
  after?: string
  /** The files that the turn changed; present with `after`. */
  paths?: string[]
  /** Those of `paths` that last changed while no writer ran, so that the change may be the user's. */
  unsure?: string[]
}

/** A fork's copy of the message has a new id, but the same input and time. */
export const snapshotKey = ({ inputID, time }: UserMessage): string => `${SNAPSHOT_KEY_PREFIX}${inputID}.${time}`

function changeTime(path: string): number | undefined {
  try {
    return Math.floor(lstatSync(path).ctimeMs)
  } catch {
    return undefined
  }
}

/** Takes the snapshots of one turn: one as it starts, and one after its latest writer. */
export class TurnRecorder {
  private before?: Promise<string | undefined>
  private timer: NodeJS.Timeout
  private stored: Promise<void> = Promise.resolve()
  /** Present while the turn has used only tools that name their files: any other change is then the user's. */
  private only?: string[] = []
  /** The part ids of the turn's writers, and of those among them that never reported their end. */
  private readonly writers = new Set<string>()
  private readonly unfinished = new Set<string>()
  private readonly startedAt = Date.now()
  private readonly firstMessage: number
  private readonly endedJobs: number
  private wrote = false
  private dirty = false
  private readonly abandoned = new AbortController()

  constructor(
    private readonly snapshots: Snapshots,
    private readonly session: Session,
    private readonly key: string,
  ) {
    this.firstMessage = session.state.messages.length
    this.endedJobs = [...session.jobs.values()].filter(({ result }) => result).length
    this.timer = setTimeout(() => this.takeBefore(), HEAD_START_MS)
  }

  async beforeWriter({ partID }: CallInfo): Promise<void> {
    this.writers.add(partID)
    this.unfinished.add(partID)
    clearTimeout(this.timer)
    const before = await this.takeBefore()
    if (before && !this.wrote) this.store({ before })
    this.wrote = true
    this.dirty = true
  }

  afterWriter({ tool, partID }: CallInfo, { record }: ToolResult): void {
    this.unfinished.delete(partID)
    const changed = (record?.changed ?? []) as string[]
    if (FILE_TOOLS.includes(tool))
      this.only?.push(...changed.map((path) => relative(this.snapshots.root, realPath(path))))
    else this.only = undefined
    // A batch ends just after its last child, whose snapshot is then still waiting.
    clearTimeout(this.timer)
    this.dirty = true
    // Taken now and not at the turn's end, so that what the user saves during the closing reply counts as theirs.
    this.timer = setTimeout(() => this.takeAfter(), HEAD_START_MS)
  }

  /** Resolves once the snapshots are stored. */
  end(): Promise<void> {
    clearTimeout(this.timer)
    // A call that was stopped or moved to the background may have changed anything, up to now.
    const stopped = this.writerCalls().some(({ id, startedAt }) => startedAt && this.unfinished.has(id))
    if (stopped || this.session.jobs.size > this.endedJobs) {
      this.dirty = this.wrote
      this.only = undefined
    }
    this.takeAfter()
    return this.stored
  }

  /** Lets the process go without waiting for a snapshot that no writer needed. */
  async close(): Promise<void> {
    if (!this.wrote) this.abandoned.abort()
    await Promise.all([this.before, this.stored])
  }

  private writerCalls(): ToolPart[] {
    return this.session.state.messages
      .slice(this.firstMessage)
      .flatMap((message) => (message.role === 'assistant' ? callsIn(message.parts) : []))
      .filter(({ id }) => this.writers.has(id))
  }

  /** Not a file that is gone, since bringing it back overwrites nothing, nor one that only moved with its folder. */
  private changedBetweenWriters(paths: string[]): string[] {
    const calls = this.writerCalls()
    return paths.filter((path) => {
      const time = changeTime(join(this.snapshots.root, path))
      if (time === undefined || time < this.startedAt) return false
      return !calls.some(
        ({ startedAt, endedAt = time }) => startedAt && startedAt - CLOCK_LAG_MS <= time && time <= endedAt,
      )
    })
  }

  private takeBefore(): Promise<string | undefined> {
    this.before ??= this.take()
    return this.before
  }

  private takeAfter(): void {
    if (!this.dirty) return
    this.dirty = false
    this.stored = this.stored
      .then(async () => {
        const before = await this.before
        const after = before && (await this.take())
        if (!before || !after) return
        const changed = await span('snapshot.patch', () => this.snapshots.changedPaths(before, after))
        const paths = changed.filter((path) => this.only?.includes(path) ?? true)
        this.store({ before, after, paths, unsure: this.changedBetweenWriters(paths) })
      })
      .catch((error: unknown) => this.warn(error))
  }

  private take(): Promise<string | undefined> {
    return span('snapshot.track', () => this.snapshots.take(this.abandoned.signal)).catch((error: unknown) =>
      this.warn(error),
    )
  }

  private store(value: TurnSnapshots): void {
    this.session.commit({ type: 'feature.stored', key: this.key, value })
  }

  private warn(error: unknown): undefined {
    const text = `/undo cannot restore files here: ${messageOf(error)}`
    const known = this.session.state.messages.some((message) => message.role === 'notice' && message.text === text)
    if (!known && !this.abandoned.signal.aborted) this.session.notice('warning', text)
    return undefined
  }
}
