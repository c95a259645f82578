import type { StoreApi } from 'zustand/vanilla'

/** Two refreshes of a display: long enough for a steer to become a model request, or for a quick call to end. */
const HEAD_START_MS = 32
/** Work that goes on as soon as a frame is drawn gets eight frames a second. */
const BUSY_MS = 125
const BUSY_WITHIN_MS = 16

/** Lets work run ahead of the screen: each step of a steer or a call would otherwise wait for a frame of its own. */
export class RenderGate {
  private waiting: Set<() => void> | undefined
  private timer?: NodeJS.Timeout
  private openedAt = Number.NEGATIVE_INFINITY

  /** The same store for React, which hears of changes only while the gate is open. */
  behind<Store extends Pick<StoreApi<unknown>, 'subscribe'>>(store: Store): Store {
    const subscribe = (listener: () => void): (() => void) =>
      store.subscribe(() => (this.waiting ? this.waiting.add(listener) : listener()))
    return { ...store, subscribe }
  }

  closeBriefly(): void {
    if (this.waiting) return
    this.waiting = new Set()
    const isBusy = performance.now() - this.openedAt < BUSY_WITHIN_MS
    this.timer = setTimeout(() => this.open(), isBusy ? BUSY_MS : HEAD_START_MS)
  }

  open(): void {
    const { waiting = [] } = this
    clearTimeout(this.timer)
    this.waiting = undefined
    this.openedAt = performance.now()
    for (const listener of waiting) listener()
  }
}
