// The `.mcp.json` that other agents read.
import { join } from 'node:path'
import * as z from 'zod'
import { parseJsonc, readUserText } from '../common/files.ts'
import { messageOf } from '../protocol/errors.ts'
import type { Project } from '../protocol/project.ts'
import { validate } from '../protocol/validation.ts'
import { combineLayers, type Layer, type Settings } from './layers.ts'

const Text = z.union([z.string(), z.number(), z.boolean()], { error: 'must be text' }).transform(String)
const Server = z
  .object({
    command: z.string().optional(),
    args: z.array(Text).default([]),
    env: z.record(z.string(), Text).optional(),
    url: z.string().optional(),
    headers: z.record(z.string(), Text).optional(),
    disabled: z.boolean().optional(),
  })
  .refine((server) => server.command || server.url, 'needs a command or a url')
const McpFile = z.object({ mcpServers: z.record(z.string(), z.unknown()).default({}) })

function settingsOf({ command, args, env, url, headers, disabled }: z.infer<typeof Server>): Settings {
  const server = command
    ? { type: 'local', command: [command, ...args], environment: env }
    : { type: 'remote', url, headers }
  return { ...server, ...(disabled && { enabled: false }) }
}

/** The file was written for other programs, so a server that Tiller cannot use costs only itself. */
function readServers(source: string, env: NodeJS.ProcessEnv): { mcp: Settings; leftOut: Map<string, string> } {
  const expanded = (readUserText(source, 'config') ?? '').replace(
    /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g,
    (_, name: string, fallback?: string) => (fallback !== undefined && !env[name] ? fallback : `{env:${name}}`),
  )
  const mcp: Settings = {}
  const leftOut = new Map<string, string>()
  if (!expanded) return { mcp, leftOut }
  const { mcpServers } = validate(McpFile, parseJsonc(expanded, source, 'config') ?? {}, source, 'config')
  for (const [name, entry] of Object.entries(mcpServers)) {
    try {
      const server = settingsOf(validate(Server, entry, source))
      combineLayers([{ source, settings: { mcp: { [name]: server } } }], env)
      mcp[name] = server
    } catch (error) {
      const variables = [...JSON.stringify(entry).matchAll(/\{env:(\w+)\}/g)].map(([, variable = '']) => variable)
      const unset = variables.filter((variable) => !env[variable])
      leftOut.set(name, messageOf(error) + (unset.length > 0 ? ` (not set: ${unset.join(', ')})` : ''))
    }
  }
  return { mcp, leftOut }
}

/** The folder's servers, as Tiller's own settings. */
export function mcpJsonLayers(folder: string, env: NodeJS.ProcessEnv): Layer[] {
  const source = join(folder, '.mcp.json')
  const { mcp } = readServers(source, env)
  return Object.keys(mcp).length > 0 ? [{ source, settings: { mcp } }] : []
}

/** One line for each server that was left out, unless the configuration has another of that name. */
export function mcpJsonProblems({ root, directory, env, config }: Project): string[] {
  return [...new Set([root, directory])]
    .flatMap((folder) => [...readServers(join(folder, '.mcp.json'), env).leftOut])
    .filter(([name]) => !config.mcp?.[name])
    .map(([name, cause]) => `MCP server ${name} is left out: ${cause}`)
}
