import type { Runtime } from '../../protocol/runtime.ts'

export interface HoldableRuntime extends Runtime {
  /** Events that come while `work` runs are delivered after it. */
  holdDuring(work: () => Promise<void>): Promise<void>
}

/** Ink drops what settles while another program has the terminal, so the screen must not hear of it until then. */
export function holdable({ send, watch }: Runtime): HoldableRuntime {
  let held: (() => void)[] | undefined
  return {
    send,
    watch: (sessionID, listener) =>
      watch(sessionID, (event) => (held ? void held.push(() => listener(event)) : listener(event))),
    async holdDuring(work) {
      const deliveries: (() => void)[] = []
      held = deliveries
      try {
        await work()
      } finally {
        held = undefined
        for (const deliver of deliveries) deliver()
      }
    },
  }
}
