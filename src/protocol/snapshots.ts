/** A session keeps the snapshots that it names in `feature.stored` entries whose keys start with this. */
export const SNAPSHOT_KEY_PREFIX = 'snapshots.'

/** The project's files at points in time. A snapshot is named by the id of its Git tree; paths are relative to `root`. */
export interface Snapshots {
  readonly root: string
  take(signal?: AbortSignal): Promise<string>
  /** False once it has been pruned. */
  has(snapshot: string): boolean
  changedPaths(from: string, to: string): Promise<string[]>
  diff(from: string, to: string, paths: string[]): Promise<string>
  /**
   * Makes these files as they are in the snapshot, removing those that it does not have. Returns the files that it
   * changed. It destroys nothing but these files as `now` holds them, and skips one where it would have to.
   */
  restore(snapshot: string, now: string, paths: string[]): Promise<string[]>
  /** Frees the space of the snapshots that no session needs. */
  prune(): Promise<void>
  /** The same, unless that was done within the last day. */
  pruneIfDue(): Promise<void>
}
