import { setTimeout as sleep } from 'node:timers/promises'
import { median } from 'simple-statistics'

const PROBE = 'Ω'
const PROBE_EVERY_MS = 10
const TEXT = '§§thequickbrownfoxjumpsoverthelazydog'

/** Presses a key again and again, and returns the time from launch until one is drawn. */
export async function firstEcho(terminal) {
  const pressing = setInterval(() => terminal.press(PROBE), PROBE_EVERY_MS)
  return (await terminal.shows(PROBE).finally(() => clearInterval(pressing))) - terminal.launchedAt
}

/** The median time from a key to the frame that shows it. The draft is erased afterwards. */
export async function keyEcho(terminal, text = TEXT) {
  const samples = []
  // The first two characters, which are not timed, tell the draft from the rest of the screen.
  let draft = text.slice(0, 2)
  terminal.press(draft)
  await terminal.shows(draft)
  for (const key of text.slice(2)) {
    // Uneven gaps keep the keys from falling in step with a frame timer.
    await sleep(30 + ((samples.length * 7) % 23))
    draft += key
    const pressedAt = terminal.press(key)
    samples.push((await terminal.shows(draft)) - pressedAt)
  }
  terminal.press('\x7f'.repeat(draft.length))
  return median(samples)
}
