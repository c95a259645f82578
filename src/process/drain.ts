import type { Readable } from 'node:stream'

const QUIET_MS = 250
const LONGEST_MS = 2000

/**
 * Waits for the last output of a command that has ended. Something that it left running may hold the stream open for
 * good, so a pause counts as the end too.
 */
export function drained(stream: Readable): Promise<void> {
  if (stream.readableEnded || stream.destroyed) return Promise.resolve()
  return new Promise((resolve) => {
    const finish = (): void => {
      clearTimeout(quiet)
      clearTimeout(longest)
      stream.off('data', postpone).off('end', finish).off('close', finish)
      resolve()
    }
    // After a busy spell timers fire before waiting output is read, so that gets one more turn of the loop.
    const quiet = setTimeout(() => setImmediate(finish), QUIET_MS)
    const longest = setTimeout(() => setImmediate(finish), LONGEST_MS)
    const postpone = (): unknown => quiet.refresh()
    stream.on('data', postpone).once('end', finish).once('close', finish)
  })
}
