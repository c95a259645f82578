import type { SandboxMode } from '../protocol/config.ts'

/** Declared on the program; a subcommand reads them with `optsWithGlobals()`. */
export interface SharedFlags {
  dir?: string
  model?: string
  variant?: string
  sandbox?: SandboxMode
}

export interface SessionFlags extends SharedFlags {
  continue?: boolean
  session?: string
}

export interface TuiFlags extends SessionFlags {
  port?: string
}
