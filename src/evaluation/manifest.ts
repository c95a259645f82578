import { createHash } from 'node:crypto'
import { dirname, posix, resolve } from 'node:path'
import * as z from 'zod'
import { parseJsonc, readUserText } from '../common/files.ts'
import { Experiments, ModelRef, SandboxMode, ToolProfile } from '../protocol/config.ts'
import { TillerError } from '../protocol/errors.ts'
import { validate } from '../protocol/validation.ts'
import { Label } from './runs.ts'

/** Linux allows 128 KiB in one argument. */
const MAX_ARGUMENT_BYTES = 100_000
const DAY_MS = 24 * 60 * 60 * 1000

const Argument = z
  .string()
  .regex(/\S/, 'must not be empty')
  .refine((text) => !text.includes('\0'), 'must not hold a NUL character')
  .refine((text) => Buffer.byteLength(text) <= MAX_ARGUMENT_BYTES, `must be at most ${MAX_ARGUMENT_BYTES} bytes`)

const FixturePath = z
  .string()
  .max(1000)
  .refine((path) => !/[\\\p{Cc}]/u.test(path), 'must use / between folders, and no control characters')
  .refine((path) => !/^(\/|[a-z]:)/i.test(path) && !path.split('/').includes('..'), 'must stay inside the fixture')
  .refine((path) => !path.toLowerCase().split('/').includes('.git'), 'must not be inside .git')
  .refine((path) => !/(^|\/)\.?$/.test(path), 'must name a file')
  .transform((path) => posix.normalize(path))

function unique<Key extends string>(key: Key): (items: Record<Key, string>[], context: z.RefinementCtx) => void {
  return (items, context) => {
    const values = items.map((item) => item[key])
    const index = values.findIndex((value, position) => values.indexOf(value) < position)
    if (index >= 0) context.addIssue({ code: 'custom', path: [index, key], message: `${values[index]} is used twice` })
  }
}

const Arm = z.strictObject({ name: Label, features: Experiments.optional(), toolProfile: ToolProfile.optional() })
export type Arm = z.infer<typeof Arm>

const Task = z.strictObject({
  id: Label,
  prompt: Argument,
  files: z
    .array(z.strictObject({ path: FixturePath, content: z.string() }))
    .max(1000)
    .superRefine(unique('path')),
  oracle: Argument,
})
export type Task = z.infer<typeof Task>

const Manifest = z.strictObject({
  model: ModelRef,
  runtimeRevision: Label,
  command: z.array(Argument).min(1).optional(),
  sandbox: SandboxMode.default('workspace-write'),
  repetitions: z.int().min(1).max(1000),
  timeoutMs: z.int().positive().max(DAY_MS),
  arms: z.array(Arm).length(2, 'must hold exactly two arms').superRefine(unique('name')),
  tasks: z.array(Task).min(1).max(1000).superRefine(unique('id')),
})

export interface Experiment extends z.infer<typeof Manifest> {
  /** The manifest's path, for messages. */
  source: string
  /** Identifies the manifest's content, whatever its layout, comments and order of keys. */
  cohort: string
}

export function readManifest(source: string): Experiment {
  const text = readUserText(source)
  if (text === undefined) throw new TillerError('not_found', `${source}: no such file`)
  const manifest = validate(Manifest, parseJsonc(text, source), source)
  const cohort = createHash('sha256').update(JSON.stringify(manifest)).digest('hex')
  // The command runs in the fixture, where a path written beside the manifest would lead nowhere.
  const command = manifest.command?.map((word) => (/^\.\.?\//.test(word) ? resolve(dirname(source), word) : word))
  return { ...manifest, command, source, cohort }
}
