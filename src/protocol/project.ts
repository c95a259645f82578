import type * as z from 'zod'
import type { Config } from './config.ts'

/** A small JSON file with a format version, which several processes may change at once. */
export interface Document<Data> {
  read(): Promise<Data>
  /** Reads, lets `change` alter the data in place and writes it back, all under a lock. */
  update<Result>(change: (data: Data) => Result): Promise<Result>
  /** Replaces the data before it returns, with no lock and no sync: for a small fact that a kill must not outrun. */
  overwrite(data: Data): void
}

/** Opens `NAME.json`. A missing file reads as `empty`. */
export type OpenDocument = <Data>(name: string, schema: z.ZodType<Data>, empty: Data) => Document<Data>

export interface Paths {
  home: string
  /** `$XDG_CONFIG_HOME/tiller`. */
  config: string
  /** `$XDG_DATA_HOME/tiller`. */
  data: string
  /** This project's folder under `data`. */
  project: string
}

/** A folder that Tiller works in, with its settings. */
export interface Project {
  /** The real path that Tiller was started in. */
  directory: string
  /** The top of its Git repository, or `directory` when there is none. */
  root: string
  config: Config
  /** The environment that keys come from and commands run in. */
  env: NodeJS.ProcessEnv
  paths: Paths
  trusted: boolean
  /** The project's settings that were left out because the folder is not trusted, such as `tiller.json: hooks`. */
  withheld: string[]
  /** Documents shared by all projects. */
  userDocument: OpenDocument
  projectDocument: OpenDocument
}
