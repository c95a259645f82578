import type { Live } from '../protocol/live.ts'
import type { Delta, SessionEvent } from '../protocol/runtime.ts'

type Listener = (event: SessionEvent) => void

/** A session's events, and what a new listener needs of those that are never stored. */
export class Channel {
  live: Live = { activity: { type: 'idle' }, questions: [], jobs: [], children: [], editing: [] }
  /** The response that is streaming, as one delta for each part so far. */
  streaming: () => Delta[] = () => []

  private readonly listeners = new Set<Listener>()
  private readonly outbox: SessionEvent[] = []
  private readonly faulty = new WeakSet<object>()

  /** `onFault` hears of the first error of each listener. */
  constructor(private readonly onFault: (error: unknown) => void) {}

  /** The returned function says whether the listener was still subscribed. */
  subscribe(listener: Listener): () => boolean {
    this.listeners.add(listener)
    return () => this.listeners.delete(listener)
  }

  /** An event that a listener causes waits for the current one, so that all listeners see one order. */
  publish(event: SessionEvent): void {
    if (this.outbox.push(event) > 1) return
    for (const next of this.outbox) for (const listener of [...this.listeners]) this.tell(listener, next)
    this.outbox.length = 0
  }

  /** The event has happened, so a listener's error must not reach whoever caused it, nor keep it from the others. */
  tell<Args extends unknown[]>(listener: (...args: Args) => void, ...args: Args): void {
    try {
      listener(...args)
    } catch (error) {
      if (this.faulty.has(listener)) return
      this.faulty.add(listener)
      this.onFault(error)
    }
  }

  update(fields: Partial<Live>): void {
    this.live = { ...this.live, ...fields }
    this.publish({ type: 'live', live: this.live })
  }
}
