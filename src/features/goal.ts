import * as z from 'zod'
import { TillerError } from '../protocol/errors.ts'
import type { Command, Feature } from '../protocol/feature.ts'
import type { Session } from '../protocol/session.ts'
import { defineTool } from '../protocol/tool.ts'
import { validate } from '../protocol/validation.ts'
import { estimateMessage } from '../session/context.ts'

const KEY = 'goal'
const DEFAULT_BUDGET = 1_000_000
/** A model that answers this often in a row without a call has stopped working on the goal. */
const MAX_IDLE_REPLIES = 3

const Objective = z.string().trim().min(1).max(4000)

interface Goal {
  objective: string
  tokenBudget: number
  status: 'active' | 'met' | 'blocked' | 'spent'
  reason?: string
  startedAt: number
  settledAt?: number
  /** The session's spending when the goal was set. */
  baseline: number
}

const goalOf = ({ state }: Session): Goal | undefined => state.features.get(KEY) as Goal | undefined

export function activeGoal(session: Session): Goal | undefined {
  const goal = goalOf(session)
  return goal?.status === 'active' ? goal : undefined
}

/** The goal that the running turn works for, also during its closing words once that is settled. */
export function goalOfTurn(session: Session): Goal | undefined {
  const goal = goalOf(session)
  return (goal?.settledAt ?? Number.POSITIVE_INFINITY) >= (session.state.turn?.startedAt ?? 0) ? goal : undefined
}

const store = (session: Session, value: Goal | null): void =>
  session.commit({ type: 'feature.stored', key: KEY, value })

/** Responses that came without usage are estimated, or such a server would make the budget endless. */
function tokensUsed({ state }: Session, { baseline, startedAt }: Goal): number {
  const unreported = state.messages.filter(
    (message) => message.role === 'assistant' && !message.tokens && message.time >= startedAt,
  )
  return unreported.reduce((sum, message) => sum + estimateMessage(message), state.usage.spent - baseline)
}

function start(session: Session, objective: string, tokenBudget = DEFAULT_BUDGET): void {
  store(session, {
    objective,
    tokenBudget,
    status: 'active',
    startedAt: Date.now(),
    baseline: session.state.usage.spent,
  })
}

function describe(session: Session): string {
  const goal = goalOf(session)
  if (!goal) return 'There is no goal.'
  const used = `${tokensUsed(session, goal).toLocaleString('en')} of ${goal.tokenBudget.toLocaleString('en')} tokens used`
  return `Goal (${goal.status}${goal.reason ? `: ${goal.reason}` : ''}; ${used}): ${goal.objective}`
}

function settle(session: Session, goal: Goal, status: Goal['status'], reason?: string): void {
  store(session, { ...goal, status, reason, settledAt: Date.now() })
  session.notice(status === 'met' ? 'info' : 'warning', describe(session))
}

const goalTool = defineTool({
  name: 'goal',
  profile: 'coding',
  description:
    'One objective that keeps the run going until it is met, blocked or out of tokens. Set it only when the user asks for unattended work. Say met only after checking.',
  input: z.object({
    action: z.enum(['set', 'status', 'met', 'blocked']),
    objective: Objective.optional(),
    tokenBudget: z.int().positive().optional(),
    reason: z.string().max(1000).optional(),
  }),
  lane: 'exclusive',
  offered: ({ parent }) => !parent,
  async run({ action, objective, tokenBudget, reason }, { session }) {
    const goal = activeGoal(session)
    if (action === 'set') {
      if (!objective) throw new Error('objective: needed to set a goal.')
      // Otherwise the model could renew its own budget for ever.
      if (goalOfTurn(session)) throw new Error(`Only the user can replace this goal. ${describe(session)}`)
      start(session, objective, tokenBudget)
    } else if (action !== 'status') {
      if (!goal) throw new Error('No goal is active.')
      settle(session, goal, action, reason)
    }
    return { text: describe(session), summary: goalOf(session)?.status }
  },
})

/** What `/goal` asked for in this generation. It is set once its prompt is in history, since a hook may refuse that. */
const requested = new WeakMap<Session, { generation?: string; objective: string; budget?: number }>()

const goalCommand: Command = {
  name: 'goal',
  description: 'Work until an objective is met; alone it shows the goal',
  argumentHint: '[--budget N] <objective> | clear',
  async run(argument, { session }) {
    if (argument === 'clear') store(session, null)
    if (argument === 'clear' || !argument) return { text: describe(session) }
    if ((await session.model()).toolProfile === 'core')
      throw new TillerError('invalid', 'Goals need the "coding" or "full" tool profile.')
    const [, budget, rest] = /^(?:--budget[ =](\S+)\s*)?(.*)$/s.exec(argument) ?? []
    const Arguments = z.object({ budget: z.coerce.number().int().positive().optional(), objective: Objective })
    const given = validate(Arguments, { budget, objective: rest }, '/goal')
    requested.set(session, { ...given, generation: session.state.turn?.generation })
    return { prompt: given.objective }
  },
}

function idleReplies({ state: { messages } }: Session): number {
  const lastProgress = messages.findLastIndex(
    (message) =>
      message.role === 'user' || (message.role === 'assistant' && message.parts.some(({ type }) => type === 'tool')),
  )
  return messages.slice(lastProgress + 1).filter(({ role }) => role === 'assistant').length
}

function goalWithinBudget(session: Session): Goal | undefined {
  const goal = activeGoal(session)
  if (!goal || tokensUsed(session, goal) < goal.tokenBudget) return goal
  settle(session, goal, 'spent')
  return undefined
}

export const goalFeature: Feature = {
  name: 'goal',
  tools: () => [goalTool],
  commands: () => [goalCommand],
  turnStarted(_, session) {
    const goal = requested.get(session)
    if (goal && goal.generation === session.state.turn?.generation) start(session, goal.objective, goal.budget)
  },
  planStep({ reminders }, session) {
    const wasActive = activeGoal(session)
    const goal = goalWithinBudget(session)
    // The budget also stops a model that never pauses between calls, but not the answer to a new message.
    if (
      wasActive &&
      !goal &&
      session.state.messages.findLast(({ role }) => role === 'user' || role === 'assistant')?.role === 'assistant'
    ) {
      throw new TillerError('failed', "The goal's token budget is spent. Set a new one with /goal --budget N.")
    }
    const text = goal
      ? `Goal: ${goal.objective}\nWork on until you can report it met or blocked with the goal tool.`
      : 'No goal is active.'
    reminders.push({ key: KEY, dynamic: true, onlyAsUpdate: !goal, text })
  },
  beforeStop(session) {
    const goal = goalWithinBudget(session)
    if (!goal) return undefined
    if (idleReplies(session) <= MAX_IDLE_REPLIES)
      return 'The goal is still open. Take the next step, or report it met or blocked with the goal tool.'
    settle(session, goal, 'blocked', 'the model stopped making calls')
    return undefined
  },
}
