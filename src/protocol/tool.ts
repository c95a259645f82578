import type * as z from 'zod'
import type { ChoiceRequest, JobInfo } from './live.ts'
import type { StoredResult } from './messages.ts'
import type { ModelInfo, ToolProfile } from './model.ts'
import type { Access } from './permission.ts'
import type { Session } from './session.ts'

export type Lane = 'shared' | 'exclusive'

export interface ToolResult extends StoredResult {
  /** The canonical result, for a calling tool. It is not stored. */
  data?: unknown
}

/** Work that can outlive the call that started it. */
export interface Job {
  kind: JobInfo['kind']
  title: string
  /** Never rejects. Its text holds the output that `read` has not returned. */
  done: Promise<ToolResult>
  /** The output since the last `read`, bounded in size. */
  read(): string
  write?(input: string, eof: boolean): void
  /** Ends the work, after which `done` settles promptly. */
  stop(): void
}

export type Dispatch = (tool: string, input: unknown) => Promise<ToolResult>

export interface ToolContext {
  session: Session
  messageID: string
  partID: string
  /** Called by another tool, and not by the model. */
  nested: boolean
  /** Esc, or the deadline of the calling tool. */
  cancelled: AbortSignal
  /** A steer wants the step to end now. */
  steered: AbortSignal
  /** An absolute path, from one that is relative to the session's directory or starts with `~`. */
  resolve(path?: string): string
  /** Asks for more than `access` named, as after a redirect. Throws when the answer is no. */
  authorize(accesses: Access[]): Promise<void>
  readFilter(searched: string): Promise<(path: string) => boolean>
  /** The user's answers. Throws when nobody can answer, the user declines or a steer withdraws the question. */
  ask(request: ChoiceRequest): Promise<string[]>
  /** Shows the latest output under the running call, in place of what was shown. */
  progress(tail: string): void
  /** Waits for the job, stops it on Esc, and moves it to the background on a steer or when `background` is set. */
  supervise(job: Job, options?: { background?: boolean }): Promise<ToolResult>
  /** A dispatcher for nested calls. It has a gate of its own, so it never waits for the lane that this call holds. */
  nest(deadline?: AbortSignal): Dispatch
}

/** A value: the dispatcher handles validation, lane, permission, hooks and truncation. A thrown error becomes the result. */
export interface Tool<Input = unknown> {
  name: string
  description: string
  input: z.ZodType<Input>
  /** The JSON schema to send, for a tool whose schema is not written in zod. */
  schema?: Record<string, unknown>
  /** The smallest profile that has it. Absent means every profile. */
  profile?: ToolProfile
  /** The MCP server that it comes from. */
  server?: string
  lane: Lane | { of(input: Input, laneOf: (tool: string, input: unknown) => Lane): Lane }
  offered?(session: Session, model: ModelInfo): boolean
  access?(input: Input, context: ToolContext): Access[] | Promise<Access[]>
  run(input: Input, context: ToolContext): Promise<ToolResult>
}

export const defineTool = <Input>(tool: Tool<Input>): Tool<Input> => tool
