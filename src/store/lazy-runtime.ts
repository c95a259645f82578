import type { Runtime } from '../protocol/runtime.ts'

/** Stands in for a runtime that is still loading. Once that is there, calls reach it without a further tick. */
export function lazyRuntime(loading: Promise<Runtime>): Runtime {
  let loaded: Runtime | undefined
  const ready = loading.then((runtime) => {
    loaded = runtime
    return runtime
  })
  // Each call reports the failure; with no call there is nobody to tell.
  ready.catch(() => {})
  return {
    send: async (name, input) => (loaded ?? (await ready)).send(name, input),
    watch: async (sessionID, listener) => (loaded ?? (await ready)).watch(sessionID, listener),
  }
}
