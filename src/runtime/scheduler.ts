import { randomUUID } from 'node:crypto'
import { messageOf } from '../protocol/errors.ts'
import type { Input } from '../protocol/inbox.ts'
import { BEFORE_ANY_SCHEDULE, pauseEntries, rowsInLine, waitingRows } from '../session/rows.ts'
import type { OpenSession } from './open-session.ts'
import { runRow } from './row.ts'
import { Turn } from './turn.ts'

/** Timers stand still while the machine sleeps, so a long wait is checked against the clock now and then. */
const MAX_SLEEP_MS = 60_000

/** Starts the session's rows, one a turn. */
export class Scheduler {
  private timer?: NodeJS.Timeout
  private stopped = false

  constructor(private readonly session: OpenSession) {}

  /** Call after anything that could let a row start. */
  advance(): void {
    const { session } = this
    clearTimeout(this.timer)
    if (this.stopped || session.turn) return
    const next = rowsInLine(session.state, session.attended ? Date.now() : BEFORE_ANY_SCHEDULE)[0]
    if (!next) this.sleepUntilScheduled()
    else if (!session.channel.live.editing.includes(next.id)) this.start(next)
  }

  /** Cancels the turn, and starts no other. */
  async stop(): Promise<void> {
    this.stopped = true
    clearTimeout(this.timer)
    await this.session.turn?.cancel()
  }

  private start(input: Input): void {
    const { session } = this
    const turn = new Turn(session, randomUUID(), input)
    // Set first, since whoever hears that the turn started may send a command at once.
    session.turn = turn
    try {
      session.commit({ type: 'turn.started', generation: turn.generation, inputID: input.id })
    } catch (error) {
      session.turn = undefined
      session.record(...pauseEntries(session.state, Date.now(), messageOf(error)))
      return
    }
    turn.show({ type: 'busy', phase: 'preparing' })
    // The sender gets its answer before the turn's own work begins.
    queueMicrotask(() => void runRow(turn))
  }

  private sleepUntilScheduled(): void {
    if (!this.session.attended) return
    const times = waitingRows(this.session.state).flatMap((row) =>
      row.status === 'queued' && row.schedule ? [row.schedule.at] : [],
    )
    if (times.length === 0) return
    this.timer = setTimeout(() => this.advance(), Math.min(Math.min(...times) - Date.now(), MAX_SLEEP_MS))
  }
}
