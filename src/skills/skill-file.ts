import { statSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import * as z from 'zod'
import { readUserText } from '../common/files.ts'
import { splitFrontMatter } from '../common/front-matter.ts'
import { TillerError } from '../protocol/errors.ts'
import { validate } from '../protocol/validation.ts'

const MAX_SKILL_BYTES = 256 * 1024
const DESCRIPTION_RULE = 'must say when to use the skill, in YAML front matter between two --- lines'

/** Other agents put more keys here, which are left alone. */
const FrontMatter = z.object({
  name: z
    .string()
    .trim()
    .normalize()
    .regex(/^[^\p{C}/\\]{1,64}$/u, 'must be 1-64 characters, without slashes'),
  description: z.string(DESCRIPTION_RULE).trim().min(1, DESCRIPTION_RULE),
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

export async function readSkill(path: string): Promise<Skill> {
  const stats = statSync(path)
  if (!stats.isFile()) throw new TillerError('invalid', `${path}: not a regular file`)
  if (stats.size > MAX_SKILL_BYTES) throw new TillerError('invalid', `${path}: larger than the limit of 256 KiB`)
  const { header, body } = await splitFrontMatter(readUserText(path) ?? '', path)
  const fields = validate(FrontMatter, { name: basename(dirname(path)), ...Object(header) }, path)
  const manual = fields['disable-model-invocation']?.toLowerCase() === 'true'
  return { name: fields.name, description: fields.description, path, body, manual }
}
