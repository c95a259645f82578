/** The project's files at points in time. A snapshot is named by the id of its Git tree; paths are relative to `root`. */
export interface Snapshots {
  readonly root: string
  take(signal?: AbortSignal): Promise<string>
  changedPaths(from: string, to: string): Promise<string[]>
  diff(from: string, to: string, paths: string[]): Promise<string>
  /**
   * Makes these files as they are in the snapshot, removing those that it does not have. Returns the files that it
   * changed: one that is too large to store, then or now, stays as it is.
   */
  restore(snapshot: string, paths: string[]): Promise<string[]>
}
