import { statSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import * as z from 'zod'
import { readUserText } from '../common/files.ts'
import { oneLine } from '../common/text.ts'
import { messageOf, TillerError } from '../protocol/errors.ts'
import { validate } from '../protocol/validation.ts'

const MAX_SKILL_BYTES = 256 * 1024

/** Other agents put more keys here, which are left alone. */
const FrontMatter = z.object({
  name: z
    .string()
    .trim()
    .normalize()
    .regex(/^[^\p{C}/\\]{1,64}$/u, 'must be 1-64 characters, without slashes'),
  description: z.string('must say when to use the skill').trim().min(1, 'must say when to use the skill'),
  'disable-model-invocation': z.string().optional(),
})

export interface Skill {
  name: string
  description: string
  /** Its SKILL.md. */
  path: string
  body: string
  /** Only the user may load it. */
  manual: boolean
}

async function parseYaml(text: string, path: string): Promise<object> {
  const { default: yaml } = await import('yaml')
  try {
    // In this schema every value is text, so a skill named 404 keeps its name.
    return Object(yaml.parse(text, { schema: 'failsafe', logLevel: 'error' }))
  } catch (error) {
    const [cause = ''] = messageOf(error).split(/:?\n/)
    const advice = 'Put quotes around a value that holds ": ".'
    throw new TillerError('invalid', `${path}: the front matter is not valid YAML (${oneLine(cause, 200)}). ${advice}`)
  }
}

export async function readSkill(path: string): Promise<Skill> {
  const stats = statSync(path)
  if (!stats.isFile()) throw new TillerError('invalid', `${path}: not a regular file`)
  if (stats.size > MAX_SKILL_BYTES) throw new TillerError('invalid', `${path}: larger than the limit of 256 KiB`)
  const [, header, body] = /^(\s*---[ \t]*\n(?:.*?\n)??)---[ \t]*(?:\n|$)(.*)/s.exec(readUserText(path) ?? '') ?? []
  if (header === undefined || body === undefined) {
    throw new TillerError('invalid', `${path}: must start with YAML front matter between two --- lines`)
  }
  const fields = validate(FrontMatter, { name: basename(dirname(path)), ...(await parseYaml(header, path)) }, path)
  const manual = fields['disable-model-invocation']?.toLowerCase() === 'true'
  return { name: fields.name, description: fields.description, path, body: body.trim(), manual }
}
