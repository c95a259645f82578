import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import * as z from 'zod'

export const ROOT = resolve(import.meta.dirname, '../../..')

/** In any string, `{url}` is the scripted model, `{home}` a scratch home, `{node}` this Node and `{root}` the checkout. */
const Agent = z.strictObject({
  name: z.string(),
  /** For the reader; never run. */
  install: z.string().optional(),
  command: z.array(z.string()).min(1),
  env: z.record(z.string(), z.string()).default({}),
  /** By path under the home: text, or an object to write as JSON. Commands must be allowed without a question. */
  files: z.record(z.string(), z.union([z.string(), z.looseObject({})])).default({}),
  /** Text that the first whole frame shows. */
  ready: z.string(),
  keys: z.strictObject({ submit: z.string(), steer: z.string() }),
  /** The tool that runs a command, and the argument that holds it. */
  shell: z.strictObject({ tool: z.string(), argument: z.string() }),
})

export function readAgent(path) {
  try {
    return Agent.parse(JSON.parse(new TextDecoder().decode(readFileSync(path))))
  } catch (error) {
    throw new Error(`${path}: ${error instanceof z.ZodError ? z.prettifyError(error) : error.message}`)
  }
}

export function fillIn(agent, values) {
  const fill = (text) => text.replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole)
  return JSON.parse(JSON.stringify(agent), (_, value) => (typeof value === 'string' ? fill(value) : value))
}
