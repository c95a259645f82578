import type { StoreApi } from 'zustand/vanilla'

/** Two refreshes of a display: long enough for a steer to become a model request, or for a quick call to end. */
const HEAD_START_MS = 32

/** Lets work run ahead of the screen: each step of a steer or a call would otherwise wait for a frame of its own. */
export class RenderGate {
  private waiting: Set<() => void> | undefined
  private timer?: NodeJS.Timeout

  /** The same store for React, which hears of changes only while the gate is open. */
  behind<Store extends Pick<StoreApi<unknown>, 'subscribe'>>(store: Store): Store {
    const subscribe = (listener: () => void): (() => void) =>
      store.subscribe(() => (this.waiting ? this.waiting.add(listener) : listener()))
    return { ...store, subscribe }
  }

  closeBriefly(): void {
    if (this.waiting) return
    this.waiting = new Set()
    this.timer = setTimeout(() => this.open(), HEAD_START_MS)
  }

  open(): void {
    const { waiting = [] } = this
    clearTimeout(this.timer)
    this.waiting = undefined
    for (const listener of waiting) listener()
  }
}
