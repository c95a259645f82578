import picomatch from 'picomatch'
import { withoutSecrets } from '../../common/secrets.ts'
import { cutMiddle, oneLine, printable } from '../../common/text.ts'
import { findProgram } from '../../process/find-program.ts'
import { runCommand } from '../../process/run.ts'
import type { HookConfig } from '../../protocol/config.ts'
import { messageOf } from '../../protocol/errors.ts'
import type { Project } from '../../protocol/project.ts'
import type { Session } from '../../protocol/session.ts'

export type HookEvent = HookConfig['event']

const BLOCKING_EXIT = 2
const DEFAULT_TIMEOUT_MS = 30_000
/** The user is waiting for Tiller to exit. */
const SESSION_END_TIMEOUT_MS = 3000
const MAX_OUTPUT_CHARS = 10_000
const CAN_BLOCK: HookEvent[] = ['UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'Stop']

export interface Occasion {
  event: HookEvent
  session: Session
  /** What the hook reads on stdin, besides the event and the session. */
  details?: Record<string, unknown> & { tool_name?: string }
  signal?: AbortSignal
}

export interface Outcome {
  /** Why a hook blocked. */
  objection?: string
  output: string
}

const tidy = (text: string): string => cutMiddle(withoutSecrets(printable(text)).trim(), MAX_OUTPUT_CHARS)

async function runHook(
  hook: HookConfig,
  project: Project,
  { event, session, details, signal }: Occasion,
): Promise<Outcome> {
  const timeoutMs = hook.timeout ?? (event === 'SessionEnd' ? SESSION_END_TIMEOUT_MS : DEFAULT_TIMEOUT_MS)
  const cwd = session.directory
  const payload = {
    hook_event_name: event,
    session_id: session.id,
    parent_session_id: session.parent?.id,
    cwd,
    ...details,
  }
  // Where `sh` is dash, it answers a construct of bash's with exit code 2, which would block.
  const shell = findProgram('bash', project.env) ?? '/bin/sh'
  const result = await runCommand(shell, ['-c', hook.command], {
    cwd,
    env: { ...project.env, TILLER_PROJECT_DIR: project.root },
    input: `${JSON.stringify(payload)}\n`,
    timeoutMs,
    signal,
  })
  if (result.timedOut) throw new Error(`it timed out after ${timeoutMs} ms`)
  if (result.exitCode === 0) return { output: tidy(result.stdout) }
  const complaint = tidy(result.stderr)
  if (result.exitCode === BLOCKING_EXIT && CAN_BLOCK.includes(event)) {
    return { objection: complaint || `The ${event} hook gave no reason.`, output: '' }
  }
  const how = result.signal ? `it was ended by ${result.signal}` : `it exited with code ${result.exitCode}`
  throw new Error(complaint ? `${how}: ${oneLine(complaint, 500)}` : how)
}

const matches = ({ event, matcher }: HookConfig, { event: happened, details }: Occasion): boolean =>
  event === happened &&
  (!matcher || !details?.tool_name || picomatch.isMatch(details.tool_name, matcher, { nocase: true }))

/** Runs the occasion's hooks in order, up to the first that blocks. One that fails becomes a notice. */
export async function runHooks(project: Project, occasion: Occasion): Promise<Outcome> {
  const { event, session, signal } = occasion
  const outputs: string[] = []
  for (const hook of project.config.hooks?.filter((candidate) => matches(candidate, occasion)) ?? []) {
    try {
      const outcome = await runHook(hook, project, occasion)
      if (outcome.objection) return outcome
      if (outcome.output) outputs.push(outcome.output)
    } catch (error) {
      signal?.throwIfAborted()
      session.notice(
        'warning',
        `The ${event} hook \`${oneLine(withoutSecrets(hook.command), 60)}\` failed: ${messageOf(error)}`,
      )
    }
  }
  return { output: outputs.join('\n\n') }
}
