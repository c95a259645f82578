// Every call, nested ones too, goes this way: validation, lane, permission, hooks, run, truncation, record.
import { resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { unlessAborted } from '../common/abort.ts'
import { withoutSecrets } from '../common/secrets.ts'
import { messageOf } from '../protocol/errors.ts'
import type { CallInfo } from '../protocol/feature.ts'
import { newID } from '../protocol/ids.ts'
import type { Entry } from '../protocol/journal.ts'
import type { AssistantMessage, ToolPart } from '../protocol/messages.ts'
import type { Dispatch, Lane, Tool, ToolContext, ToolResult } from '../protocol/tool.ts'
import { validate } from '../protocol/validation.ts'
import { NEVER_RAN } from '../session/wording.ts'
import { askUser, authorize, scopeOf } from './approval.ts'
import { Gate } from './gate.ts'
import { supervise } from './jobs.ts'
import { bounded, CANCELLED, Refusal, SKIPPED_FOR_STEER } from './results.ts'
import type { Turn } from './turn.ts'

/** How long Esc waits for a tool that does not stop. */
const CANCEL_GRACE_MS = 2000

/** The calls of one response, or of one calling tool. */
interface Round {
  turn: Turn
  message: AssistantMessage
  tools: Tool[]
  gate: Gate
  cancelled: AbortSignal
  steered: AbortSignal
  parentID?: string
}

export async function settleCalls(turn: Turn, message: AssistantMessage, tools: Tool[]): Promise<void> {
  const calls = message.parts.filter((part) => part.type === 'tool')
  if (calls.length === 0) return
  turn.show({ type: 'busy', phase: 'tools' })
  const round = { turn, message, tools, gate: turn.session.gate, cancelled: turn.cancelled, steered: turn.steered }
  await Promise.all(calls.map((call) => settle(round, call)))
}

/** Once the turn has ended it has answered its calls, and a straggler must not rewrite them. */
function record({ turn }: Round, entry: Entry): void {
  if (!turn.ended) turn.session.record(entry)
}

async function settle(round: Round, call: ToolPart): Promise<ToolResult> {
  const { data, ...whole } = await attempt(round, call)
  const result = bounded(whole, round.turn.session, call.id)
  record(round, { type: 'tool.settled', messageID: round.message.id, partID: call.id, result })
  return { ...result, data }
}

function prepare({ tools }: Round, name: string, given: unknown): { tool: Tool; input: unknown } {
  const tool = tools.find((candidate) => candidate.name === name)
  if (!tool)
    throw new Error(`There is no tool named ${JSON.stringify(name)}. Use one of the tools that you were given.`)
  return { tool, input: validate(tool.input, given, `Invalid arguments for ${name}`) }
}

function laneOf(round: Round, { tool, input }: { tool: Tool; input: unknown }): Lane {
  if (typeof tool.lane === 'string') return tool.lane
  return tool.lane.of(input, (name, given) => {
    try {
      return laneOf(round, prepare(round, name, given))
    } catch {
      // A call that is not valid never runs.
      return 'shared'
    }
  })
}

async function attempt(round: Round, call: ToolPart): Promise<ToolResult> {
  const { turn, cancelled, steered } = round
  const { session } = turn
  const interrupted = AbortSignal.any([cancelled, steered])
  let leave: (() => void) | undefined
  try {
    if (call.malformed)
      throw new Error(`The arguments could not be read: ${call.malformed}. Send them again as one JSON object.`)
    const { tool, input } = prepare(round, call.tool, call.input)
    const info: CallInfo = { tool: tool.name, input, lane: laneOf(round, { tool, input }), partID: call.id }
    leave = await round.gate.enter(info.lane, interrupted)
    interrupted.throwIfAborted()

    const context = contextFor(round, call)
    // Whoever typed a shell line has approved it.
    if (round.message.model) await context.authorize((await tool.access?.(input, context)) ?? [])
    for (const feature of session.environment.features) {
      const veto =
        feature.beforeTool && (await unlessAborted(feature.beforeTool(info, session, interrupted), interrupted))
      if (veto)
        throw new Refusal({ outcome: 'denied', summary: 'blocked by a hook', text: `Blocked by a hook: ${veto.veto}` })
    }
    // Approval can take minutes, so a steer may have arrived meanwhile.
    interrupted.throwIfAborted()
    session.commit({ type: 'tool.started', messageID: round.message.id, partID: call.id })
    return await review(round, info, await run(tool, input, context))
  } catch (error) {
    if (interrupted.aborted && !(error instanceof Refusal)) return cancelled.aborted ? NEVER_RAN : SKIPPED_FOR_STEER
    return resultOfError(error)
  } finally {
    leave?.()
  }
}

const resultOfError = (error: unknown): ToolResult =>
  error instanceof Refusal ? error.result : { outcome: 'error', text: messageOf(error) }

async function run(tool: Tool, input: unknown, context: ToolContext): Promise<ToolResult> {
  const { cancelled } = context
  const running = (async () => tool.run(input, context))().catch((error: unknown) =>
    cancelled.aborted ? CANCELLED : resultOfError(error),
  )
  return unlessAborted(running, cancelled).catch(() =>
    Promise.race([running, sleep(CANCEL_GRACE_MS, CANCELLED, { ref: false })]),
  )
}

async function review(
  { turn: { session }, cancelled }: Round,
  info: CallInfo,
  result: ToolResult,
): Promise<ToolResult> {
  let reviewed = result
  for (const feature of session.environment.features) {
    if (!feature.afterTool || cancelled.aborted) continue
    try {
      reviewed = await unlessAborted(feature.afterTool(info, reviewed, session, cancelled), cancelled)
    } catch (error) {
      // The call has had its effect, so its result stands.
      if (!cancelled.aborted) session.notice('warning', `${feature.name}: ${messageOf(error)}`)
    }
  }
  return reviewed
}

function nest(round: Round, parentID: string, deadline?: AbortSignal): Dispatch {
  const cancelled = deadline ? AbortSignal.any([round.cancelled, deadline]) : round.cancelled
  const inner: Round = { ...round, gate: new Gate(), cancelled, parentID }
  return (tool, input) => {
    const id = newID('prt')
    const part: ToolPart = { id, type: 'tool', callID: id, tool, input }
    record(round, { type: 'tool.nested', messageID: round.message.id, parentID, part })
    return settle(inner, part)
  }
}

function contextFor(round: Round, call: ToolPart): ToolContext {
  const { turn, cancelled, steered } = round
  const { session } = turn
  const asker = { session, tool: call.tool, partID: call.id, cancelled, steered }
  return {
    session,
    messageID: round.message.id,
    partID: call.id,
    nested: round.parentID !== undefined,
    cancelled,
    steered,
    resolve: (path = '.') =>
      resolve(
        session.directory,
        path.replace(/^~(?=$|\/)/, () => session.environment.home),
      ),
    authorize: (accesses) => authorize(asker, accesses),
    readFilter: (searched) => session.environment.policy.readFilter(searched, scopeOf(asker)),
    ask: (request) => askUser(asker, request),
    progress: (tail) => session.channel.publish({ type: 'progress', partID: call.id, tail: withoutSecrets(tail) }),
    supervise: (job, options) =>
      supervise({ ...asker, messageID: round.message.id }, job, options?.background ?? false),
    nest: (deadline) => nest(round, call.id, deadline),
  }
}
