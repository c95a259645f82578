/** Something that a call is about to do. A path may be relative to the session's directory, or start with `~`. */
export type Access =
  | { kind: 'read'; path: string }
  | { kind: 'edit'; path: string; diff?: string }
  | { kind: 'bash'; command: string }
  | { kind: 'webfetch'; host: string }
  /** A tool whose effects Tiller cannot see, such as an MCP tool. It asks unless a rule names it. */
  | { kind: 'opaque'; detail: string }
  /** Needs a person's yes each time, whatever the rules allow. */
  | { kind: 'approval'; title: string; detail: string }

/** The allow rule that an "always" answer stores. */
export interface Grant {
  permission: string
  pattern: string
}

export interface PermissionRequest {
  /** Such as `Run this command?`. */
  title: string
  /** The command, real path or plan. */
  detail: string
  /** Why it asks, such as `outside the project`. */
  reason?: string
  diff?: string
  /** Empty when "always" is not on offer. */
  grants: Grant[]
}

export type Verdict = { action: 'allow' } | { action: 'deny'; reason: string } | ({ action: 'ask' } & PermissionRequest)

export interface Scope {
  tool: string
  /** The session's directory: the project's, or a worktree of it. */
  directory: string
  /** Plan mode or a read-only subagent: whatever could change something is denied. */
  readOnly: boolean
}

export interface Policy {
  decide(accesses: Access[], scope: Scope): Promise<Verdict>
  /** Tells which files a search of `searched`, itself already allowed, may show without asking. */
  readFilter(searched: string, scope: Scope): Promise<(path: string) => boolean>
  /** Whether the rules deny every use of this tool, in which case it is not offered. */
  denies(tool: string): boolean
  remember(grants: Grant[]): Promise<void>
}
