import { join } from 'node:path'
import * as z from 'zod'
import { parseJsonc, readUserText } from '../common/files.ts'
import { validate } from '../protocol/validation.ts'
import type { Layer } from './layers.ts'

const strings = z.record(z.string(), z.string()).optional()
const Server = z
  .object({
    command: z.string().optional(),
    args: z.array(z.string()).default([]),
    env: strings,
    url: z.string().optional(),
    headers: strings,
  })
  .refine((server) => server.command ?? server.url, 'needs a command or a url')
const McpFile = z.object({ mcpServers: z.record(z.string(), Server).default({}) })

/** The servers in the `.mcp.json` that other agents read, as Tiller's own settings. */
export function mcpJsonLayers(folder: string, env: NodeJS.ProcessEnv): Layer[] {
  const source = join(folder, '.mcp.json')
  const text = readUserText(source, 'config')
  if (text === undefined) return []
  const expanded = text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) =>
    fallback !== undefined && !env[name] ? fallback : `{env:${name}}`,
  )
  const { mcpServers } = validate(McpFile, parseJsonc(expanded, source, 'config') ?? {}, source, 'config')
  const servers = Object.entries(mcpServers).map(([name, { command, args, env: environment, url, headers }]) => [
    name,
    command ? { type: 'local', command: [command, ...args], environment } : { type: 'remote', url, headers },
  ])
  return servers.length > 0 ? [{ source, settings: { mcp: Object.fromEntries(servers) } }] : []
}
