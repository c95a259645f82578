import { join } from 'node:path'
import { parseJsonc, readUserText } from '../common/files.ts'
import { Config } from '../protocol/config.ts'
import { validate } from '../protocol/validation.ts'

export type Settings = Record<string, unknown>

/** The settings of one source, as written. */
export interface Layer {
  source: string
  settings: Settings
}

export const isSettings = (value: unknown): value is Settings =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

export function parseLayer(text: string, source: string): Layer {
  const settings = parseJsonc(text, source, 'config') ?? {}
  // Anything but an object fails this check, with the usual message.
  return { source, settings: isSettings(settings) ? settings : validate(Config, settings, source, 'config') }
}

export function layersIn(folder: string): Layer[] {
  return ['tiller.json', 'tiller.jsonc'].flatMap((name) => {
    const path = join(folder, name)
    const text = readUserText(path, 'config')
    return text === undefined ? [] : [parseLayer(text, path)]
  })
}

/** Replaces each `{env:NAME}`. A value that is nothing but an unset variable is left out. */
function withEnvironment(value: unknown, env: NodeJS.ProcessEnv): unknown {
  if (Array.isArray(value)) return value.map((item) => withEnvironment(item, env) ?? '')
  if (isSettings(value)) {
    const entries = Object.entries(value).map(([key, item]) => [key, withEnvironment(item, env)] as const)
    return Object.fromEntries(entries.filter(([, item]) => item !== undefined))
  }
  if (typeof value !== 'string') return value
  const replaced = value.replace(/\{env:(\w+)\}/g, (_, name: string) => env[name] ?? '')
  return replaced === '' && value !== '' ? undefined : replaced
}

export function merge(earlier: unknown, later: unknown): unknown {
  if (!isSettings(earlier) || !isSettings(later)) return later
  const merged = Object.entries(later).map(([key, value]) => [key, merge(earlier[key], value)])
  return { ...earlier, ...Object.fromEntries(merged) }
}

const asRules = (value: unknown): unknown => (typeof value === 'string' ? { '*': value } : value)

/** A finer deny is stronger than a bare one, which an "always" answer outranks, so a bare deny keeps the patterns. */
const denied = (rules: Settings): Settings =>
  Object.fromEntries(Object.entries(rules).map(([key, rule]) => [key, isSettings(rule) ? denied(rule) : 'deny']))

/** A bare action is the rule for `*`, so that finer rules in a later source add to it and do not erase it. */
function mergeRules(earlier: unknown, later: unknown): unknown {
  if (later === 'deny' && isSettings(earlier)) return { ...denied(earlier), '*': later }
  const base = asRules(earlier)
  if (!isSettings(base) || !isSettings(later)) return later ?? earlier
  const merged = Object.entries(later).map(([key, value]) => [key, mergeRules(base[key], value)])
  return { ...base, ...Object.fromEntries(merged) }
}

/** Later over earlier, key by key. Hooks add up, and an MCP server is replaced whole. */
export function combineLayers(layers: Layer[], env: NodeJS.ProcessEnv): Config {
  let combined: Config = {}
  for (const { source, settings } of layers) {
    const layer = validate(Config, withEnvironment(settings, env), source, 'config')
    combined = {
      ...(merge(combined, layer) as Config),
      permission: mergeRules(combined.permission, layer.permission) as Config['permission'],
      hooks: [...(combined.hooks ?? []), ...(layer.hooks ?? [])],
      mcp: { ...combined.mcp, ...layer.mcp },
    }
  }
  return combined
}
