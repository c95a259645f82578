import * as z from 'zod'
import { readUserText } from '../common/files.ts'
import { TillerError } from '../protocol/errors.ts'
import { validate } from '../protocol/validation.ts'

export const Label = z.string().trim().normalize().min(1).max(200)

const count = z.int().min(0).optional()
const Counters = z.object({
  inputTokens: count,
  outputTokens: count,
  reasoningTokens: count,
  cacheReadTokens: count,
  toolCalls: count,
  toolErrors: count,
})
export const METRICS = Counters.keyof().options
export type Metric = (typeof METRICS)[number]

const Run = z
  .object({
    taskID: Label,
    arm: Label,
    model: Label,
    cohort: Label,
    repetition: z.int().min(0),
    outcome: z.enum(['completed', 'failed', 'timeout', 'cancelled']),
    verified: z.boolean(),
    elapsedMs: z.number().min(0),
    verificationMs: z.number().min(0).optional(),
    metricsStatus: z.enum(['observed', 'partial', 'unavailable']).default('unavailable'),
    ...Counters.shape,
  })
  .refine((run) => !run.verified || run.outcome === 'completed', {
    path: ['verified'],
    error: 'only a completed attempt can be verified',
  })
  .refine((run) => !run.verified || run.elapsedMs > 0, { path: ['elapsedMs'], error: 'must be above 0 when verified' })
export type Run = z.infer<typeof Run>

const Line = z.discriminatedUnion('type', [
  z.object({ type: z.literal('run'), run: Run, planned: z.int().positive().optional() }),
  z.object({ type: z.literal('comparison'), incomplete: z.boolean().optional() }),
])

export interface Capture {
  runs: Run[]
  /** How many attempts each cohort was to have. It shows a capture that was killed between two pairs. */
  planned: Map<string, number>
}

function parseLine(text: string, source: string): z.infer<typeof Line> {
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch {
    throw new TillerError('invalid', `${source}: not valid JSON; each line must hold one whole record`)
  }
  const isBareRun = typeof value === 'object' && value !== null && !('type' in value)
  return isBareRun ? { type: 'run', run: validate(Run, value, source) } : validate(Line, value, source)
}

/** Reads what `harness-eval run` printed, or bare run records, one a line. */
export function readCapture(path: string): Capture {
  const text = readUserText(path)
  if (text === undefined) throw new TillerError('not_found', `${path}: no such file`)
  const capture: Capture = { runs: [], planned: new Map() }
  for (const [index, raw] of text.split('\n').entries()) {
    if (raw.trim() === '') continue
    const source = `${path}:${index + 1}`
    const line = parseLine(raw.trim(), source)
    if (line.type === 'run') {
      capture.runs.push(line.run)
      if (line.planned) capture.planned.set(line.run.cohort, line.planned)
    } else if (line.incomplete) {
      throw new TillerError('invalid', `${source}: the cohort was interrupted and is incomplete; run it again`)
    }
  }
  return capture
}
