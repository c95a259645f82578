// Git keeps an object that is newer than the date it prunes to, with all that the object reaches. So the snapshots have
// no refs: a wanted one is given the present time, and a process that is taking one meanwhile needs no lock.
import { createReadStream } from 'node:fs'
import { lstat, readdir, rm, stat, utimes } from 'node:fs/promises'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { codeOf } from '../protocol/errors.ts'
import { SNAPSHOT_KEY_PREFIX } from '../protocol/snapshots.ts'
import { journalPath } from './journal.ts'
import { isHeld } from './session-lock.ts'

export const DAY_MS = 24 * 60 * 60 * 1000
const KEPT_UNUSED_MS = 90 * DAY_MS
/** Git counts in seconds, and some file systems in two. */
const CLOCK_STEP_MS = 2000

export const objectPath = (store: string, id: string): string => join(store, 'objects', id.slice(0, 2), id.slice(2))

export async function markWanted(store: string, snapshot: string): Promise<void> {
  await utimes(objectPath(store, snapshot), new Date(), new Date()).catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw error
  })
}

/** It is searched and not parsed, so that a damaged journal keeps its snapshots too. */
async function snapshotsNamedIn(journal: string): Promise<Set<string>> {
  const named = new Set<string>()
  for await (const line of createInterface(createReadStream(journal))) {
    if (!line.includes(`"key":"${SNAPSHOT_KEY_PREFIX}`)) continue
    for (const [id] of line.matchAll(/(?<=")[0-9a-f]{40}(?=")/g)) named.add(id)
  }
  return named
}

/** Marks the snapshots of the sessions in the folder `sessions`, and returns the date before which objects may go. */
export async function markSessions(store: string, sessions: string): Promise<Date> {
  const now = Date.now()
  let anyOpen = false
  for (const id of await readdir(sessions)) {
    const journal = journalPath(join(sessions, id))
    const stats = await stat(journal).catch(() => undefined)
    if (!stats) continue
    const isOpen = isHeld(join(sessions, id))
    anyOpen ||= isOpen
    if (!isOpen && now - stats.mtimeMs > KEPT_UNUSED_MS) continue
    for (const snapshot of await snapshotsNamedIn(journal)) await markWanted(store, snapshot)
  }
  // A running turn has a snapshot that its journal does not name yet.
  return new Date(now - (anyOpen ? DAY_MS : CLOCK_STEP_MS))
}

/** A process that is killed during a snapshot leaves its copy of the index behind. */
export async function removeStrayIndexes(store: string, before: Date): Promise<void> {
  for (const path of (await readdir(store))
    .filter((name) => name.startsWith('index.'))
    .map((name) => join(store, name))) {
    if ((await lstat(path)).ctime < before) await rm(path, { force: true })
  }
}
