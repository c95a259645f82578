import { cutMiddle } from '../../common/text.ts'
import type { CommandContext } from '../../protocol/feature.ts'
import type { Snapshots } from '../../protocol/snapshots.ts'

export const MAX_DIFF_CHARS = 400_000
const MAX_NAMED_FILES = 10
const KEEP = 'Keep my changes'
const OVERWRITE = 'Overwrite them'

/** Takes `paths` to the snapshot `to`. They are expected to be as in `from`; one that is not was changed by the user. */
export interface Move {
  from?: string
  to: string
  paths: string[]
  /** These count as changed by the user, whatever `from` holds. */
  unsure?: string[]
}

export function fileNames(paths: string[]): string {
  const more = paths.length - MAX_NAMED_FILES
  return paths.slice(0, MAX_NAMED_FILES).join(', ') + (more > 0 ? ` and ${more} more` : '')
}

/** Asks before it overwrites a change by the user. Returns the move that takes it back, or `cancelled`. */
export async function perform(store: Snapshots, move: Move, ask: CommandContext['ask']): Promise<Move | 'cancelled'> {
  const { from, to, paths, unsure = [] } = move
  const now = await store.take()
  const touched = new Set(from ? [...unsure, ...(await store.changedPaths(from, now))] : paths)
  const conflicts = paths.filter((path) => touched.has(path))
  let chosen = paths
  if (conflicts.length > 0) {
    const question = `${fileNames(conflicts)} changed afterwards. What should happen to those changes?`
    const options = [
      { label: KEEP, description: 'restore only the other files' },
      { label: OVERWRITE, diff: cutMiddle(await store.diff(now, to, conflicts), MAX_DIFF_CHARS) },
      { label: 'Cancel' },
    ]
    const [answer] = await ask({ question, options }).catch(() => [])
    if (answer !== KEEP && answer !== OVERWRITE) return 'cancelled'
    if (answer === KEEP) chosen = paths.filter((path) => !touched.has(path))
    // The question may have been open for long enough that more has changed.
    if ((await store.take()) !== now) return perform(store, move, ask)
  }
  return { from: to, to: now, paths: await store.restore(to, now, chosen) }
}
