import * as z from 'zod'
import type { CommandInfo, CommandResult } from './feature.ts'
import { Delivery, type Receipt, type Row, RowStatus } from './inbox.ts'
import type { Transaction } from './journal.ts'
import { MAX_ATTACHMENTS, MAX_PROMPT_CHARS, MAX_STEER_CHARS } from './limits.ts'
import type { Question } from './live.ts'
import type { Message } from './messages.ts'
import type { ModelInfo } from './model.ts'
import type { Selection, SessionInfo } from './state.ts'

const token = z.string().regex(/^[A-Za-z0-9_-]{1,100}$/, 'must be 1-100 of A-Z, a-z, 0-9, _ and -')
const title = z.string().trim().min(1).max(200)
const none = z.strictObject({})
const session = z.strictObject({ sessionID: z.string() })
const row = z.strictObject({ id: z.string() })

/** The input of every command. The runtime checks each call against these. */
export const commandInputs = {
  /** A `lazy` session is stored only once it gets an input, so that opening the TUI leaves nothing behind. */
  'session.create': z.strictObject({ title: title.optional(), lazy: z.boolean().optional() }),
  'session.list': none,
  /** Quicker than the list, since it reads no history. Subagents' sessions are passed over. */
  'session.latest': none,
  'session.get': session,
  'session.status': none,
  'session.messages': session,
  'session.history': session,
  'session.rename': session.extend({ title }),
  'session.delete': session,
  /** Lets go of a session that is idle and has no background work, so that another process can open it. */
  'session.release': session,
  /** An absent field stays as it is; `variant: null` returns to the default effort. */
  'session.select': session.extend({
    model: z.string().optional(),
    variant: z.string().nullable().optional(),
    mode: z.enum(['plan', 'build']).optional(),
  }),
  'session.abort': session,
  /** A `message` becomes a `followup` row when it has to wait or `followup` is set, and else a `prompt`. */
  'session.prompt': session.extend({
    text: z.string().max(MAX_PROMPT_CHARS),
    kind: z.enum(['message', 'command', 'shell']).optional(),
    /** `data:` URLs, or `file:` URLs that are read now. */
    files: z
      .array(z.strictObject({ mime: z.string().min(1).max(200), url: z.string(), filename: z.string().optional() }))
      .max(MAX_ATTACHMENTS)
      .optional(),
    messageID: token.optional(),
    followup: z.boolean().optional(),
  }),
  'session.steering': session,
  'session.steer': session.extend({
    expectedGeneration: z.guid(),
    clientID: token,
    text: z.string().trim().min(1).max(MAX_STEER_CHARS),
    delivery: Delivery.optional(),
  }),
  'session.withdraw': session.extend({ clientID: z.string() }),
  'queue.list': z.strictObject({ sessionID: z.string().optional(), status: RowStatus.optional() }),
  'queue.get': row,
  'queue.steer': row.extend({ delivery: Delivery.optional() }),
  'queue.promote': session.extend({ delivery: Delivery.optional() }),
  'queue.sendNow': row,
  'queue.pause': row,
  'queue.resume': row,
  'queue.resumeAll': session,
  'queue.cancel': row,
  'queue.retry': row,
  /** Marks a row as being edited, until `queue.edit` or `held: false`. */
  'queue.hold': row.extend({ held: z.boolean() }),
  'queue.edit': row.extend({ text: z.string().max(MAX_PROMPT_CHARS) }),
  'queue.reorder': row.extend({ position: z.int().min(0) }),
  'question.list': none,
  'permission.reply': row.extend({
    reply: z.enum(['once', 'always', 'reject']),
    message: z.string().max(MAX_STEER_CHARS).optional(),
  }),
  /** No answers declines the question. */
  'question.reply': row.extend({ answers: z.array(z.string().max(MAX_STEER_CHARS)).max(100) }),
  'job.stop': session.extend({ id: z.string() }),
  'command.list': none,
  /** Runs an immediate slash command. The others go through `session.prompt`. */
  'command.run': session.extend({ text: z.string().max(MAX_STEER_CHARS) }),
  'model.list': none,
  'model.current': session,
  'file.list': none,
}

export interface RowSteerResult {
  item: Row
  receipt: Receipt | null
  reason?: 'generation_not_active' | 'admission_rejected'
}

export interface PromotionResult {
  receipts: Receipt[]
  /** The first row that stayed behind, and why, in words for the user. */
  stoppedAt?: { id: string; reason: string }
  reason?: 'generation_not_active'
}

export interface CommandOutputs {
  'session.create': SessionInfo
  /** Latest first, subagents' sessions included. */
  'session.list': SessionInfo[]
  'session.latest': string | null
  'session.get': SessionInfo
  'session.status': Record<string, { type: 'busy' | 'retry'; generation: string }>
  'session.messages': Message[]
  'session.history': Transaction[]
  'session.rename': SessionInfo
  'session.delete': true
  'session.release': boolean
  'session.select': Selection
  'session.abort': true
  'session.prompt': Row
  'session.steering': { generation: string | null; receipts: Receipt[] }
  'session.steer': Receipt
  'session.withdraw': Receipt
  'queue.list': Row[]
  'queue.get': Row
  'queue.steer': RowSteerResult
  'queue.promote': PromotionResult
  'queue.sendNow': Row
  'queue.pause': Row
  'queue.resume': Row
  'queue.resumeAll': Row[]
  'queue.cancel': Row
  'queue.retry': Row
  'queue.hold': Row
  'queue.edit': Row
  'queue.reorder': Row
  'question.list': Question[]
  'permission.reply': true
  'question.reply': true
  'job.stop': true
  'command.list': CommandInfo[]
  'command.run': CommandResult
  'model.list': ModelInfo[]
  'model.current': ModelInfo
  /** The project's files, relative to its directory. */
  'file.list': string[]
}

export type CommandName = keyof typeof commandInputs
export type CommandInput<Name extends CommandName> = z.input<(typeof commandInputs)[Name]>
