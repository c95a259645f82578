// A turn has two signals. `cancelled` ends the turn; `steered` ends only the step, and each step has a new one.
import { setMaxListeners } from 'node:events'
import { withoutSecrets } from '../common/secrets.ts'
import type { Input } from '../protocol/inbox.ts'
import type { Activity } from '../protocol/live.ts'
import type { Model } from '../protocol/model.ts'
import type { TurnOutcome } from '../protocol/state.ts'
import { announce } from './announce.ts'
import type { OpenSession } from './open-session.ts'

/** Every call of a step listens to these, and a step can have many. */
function newController(): AbortController {
  const controller = new AbortController()
  setMaxListeners(0, controller.signal)
  return controller
}

export class Turn {
  /** The model is owed another request: it made calls, was cut off, or was told to go on. */
  unfinished = false
  /** Requests since the user last spoke. */
  steps = 0
  /** The provider refused the latest request as too long. */
  overflowed = false
  compactionFailed = false
  ended = false

  private readonly cancellation = newController()
  private step = newController()
  private resolved?: Promise<Model>
  private readonly waiters: (() => void)[] = []

  constructor(
    readonly session: OpenSession,
    readonly generation: string,
    readonly input: Input,
  ) {}

  get cancelled(): AbortSignal {
    return this.cancellation.signal
  }
  get steered(): AbortSignal {
    return this.step.signal
  }

  /** Fixed for the turn: a model that is picked meanwhile takes over at the next one. */
  model(): Promise<Model> {
    this.resolved ??= this.session.environment.models.resolve(this.session.state.selection.model)
    return this.resolved
  }

  show(activity: Activity): void {
    if (!this.ended) this.session.channel.update({ activity })
  }

  endStepNow(): void {
    this.step.abort()
  }

  /** Resolves once the turn has ended. */
  cancel(): Promise<void> {
    this.cancellation.abort()
    return this.finished()
  }

  finished(): Promise<void> {
    return this.ended ? Promise.resolve() : new Promise((resolve) => this.waiters.push(resolve))
  }

  applyPendingSteers(): void {
    this.cancelled.throwIfAborted()
    const { pending, notes } = this.session.state
    if (pending.length > 0) this.steps = 0
    if (pending.length + notes.length > 0) this.session.commit({ type: 'boundary.reached' })
    this.step = newController()
    this.unfinished = false
  }

  /** Checks and ends with no await between, so a steer either gets one more step or finds the turn over. */
  endIfSettled(): boolean {
    this.cancelled.throwIfAborted()
    if (this.unfinished || this.session.state.pending.length > 0) return false
    this.end('completed')
    return true
  }

  end(outcome: TurnOutcome, error?: string): void {
    if (this.ended) return
    const { session } = this
    this.ended = true
    session.turn = undefined
    session.record({ type: 'turn.ended', outcome, error: error && withoutSecrets(error) })
    for (const resolve of this.waiters) resolve()
    announce(session, (feature) => feature.turnEnded?.(session))
    session.scheduler.advance()
    // Between two rows the session never looks idle.
    if (!session.turn) session.channel.update({ activity: { type: 'idle' } })
  }
}
