const FIRST_DELAY_MS = 50
const LONGEST_DELAY_MS = 2000

/** Waits before another try at connecting, longer after more `failures`, but not past `signal`. */
export function backOff(failures: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer)
      signal?.removeEventListener('abort', wake)
      resolve()
    }
    const timer = setTimeout(wake, signal?.aborted ? 0 : Math.min(FIRST_DELAY_MS * 2 ** failures, LONGEST_DELAY_MS))
    signal?.addEventListener('abort', wake)
  })
}
