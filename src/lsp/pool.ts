import { existsSync } from 'node:fs'
import { basename, extname, join } from 'node:path'
import type { LanguageServers } from '../protocol/code.ts'
import type { Project } from '../protocol/project.ts'
import { launchOf, type ServerSpec, serverSpecs } from './catalog.ts'
import type { LanguageClient } from './client.ts'

/** A server that keeps ending is not started again. */
const MAX_STARTS = 3

interface Slot {
  directory: string
  starts: number
  client: Promise<LanguageClient>
  ended?: boolean
}

/** One server for each language and working directory, started on first use. */
export class ServerPool implements LanguageServers {
  private readonly specs: ServerSpec[]
  private readonly slots = new Map<string, Slot>()
  private closed = false

  constructor(private readonly project: Project) {
    this.specs = serverSpecs(project)
  }

  async serverFor(path: string, directory: string): Promise<LanguageClient> {
    const spec = this.specs.find(({ extensions }) => extensions.includes(extname(path).toLowerCase()))
    if (!spec) throw new Error(`No language server is set up for ${basename(path)}; "lsp.servers" adds one.`)
    return this.start(spec, directory)
  }

  /** Starts the configured servers, and the known ones whose language the project seems to be in. */
  prewarm(directory: string): void {
    const wanted = this.specs.filter(
      ({ markers }) => markers?.some((file) => existsSync(join(directory, file))) ?? true,
    )
    // First use reports the failure to somebody who is asking.
    for (const spec of wanted) this.start(spec, directory).catch(() => {})
  }

  /** Stops the servers of one directory. */
  async release(directory: string): Promise<void> {
    const leaving = [...this.slots].filter(([, slot]) => slot.directory === directory)
    for (const [key] of leaving) this.slots.delete(key)
    await Promise.allSettled(leaving.map(async ([, slot]) => (await slot.client).stop()))
  }

  async close(): Promise<void> {
    this.closed = true
    await Promise.all([...this.slots.values()].map(({ directory }) => this.release(directory)))
  }

  private async start(spec: ServerSpec, directory: string): Promise<LanguageClient> {
    if (this.closed) throw new Error('Tiller is closing.')
    const key = `${spec.name}\0${directory}`
    const known = this.slots.get(key)
    if (known && (!known.ended || known.starts >= MAX_STARTS)) return known.client
    const { command, env } = launchOf(spec, this.project)
    const client = import('./client.ts').then(({ startClient }) => startClient(spec.name, command, directory, env))
    const slot: Slot = { directory, starts: (known?.starts ?? 0) + 1, client }
    const markEnded = (): void => {
      slot.ended = true
    }
    client.then(({ ended }) => ended).then(markEnded, markEnded)
    this.slots.set(key, slot)
    return client
  }
}
