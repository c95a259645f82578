import type { CallInfo, Feature, Veto } from '../../protocol/feature.ts'
import type { Project } from '../../protocol/project.ts'
import type { Session } from '../../protocol/session.ts'
import type { HookEvent, Occasion, Outcome } from './runner.ts'

/** How often Stop hooks may send one turn back to work. */
const MAX_CONTINUATIONS = 5

type Run = (occasion: Occasion) => Promise<Outcome>
type Methods = Omit<Feature, 'name'>

const vetoOf = ({ objection }: Outcome): Veto | undefined => (objection ? { veto: objection } : undefined)
const aboutCall = ({ tool, input }: CallInfo): Occasion['details'] => ({ tool_name: tool, tool_input: input })

function sessionStart(run: Run): Methods {
  const outputs = new WeakMap<Session, Promise<Outcome | undefined>>()
  const closing = new AbortController()
  return {
    sessionOpened(session) {
      if (session.parent) return
      const details = { source: session.state.messages.length > 0 ? 'resume' : 'startup' }
      // It rejects only once the session has closed, when nobody is left to tell.
      outputs.set(
        session,
        run({ event: 'SessionStart', session, details, signal: closing.signal }).catch(() => undefined),
      )
    },
    async planStep(plan, session) {
      const text = (await outputs.get(session))?.output
      if (text) plan.reminders.push({ key: 'session-start-hook', text: `A SessionStart hook printed:\n${text}` })
    },
    close: () => closing.abort(),
  }
}

function stop(run: Run): Methods {
  const continuations = new WeakMap<Session, number>()
  return {
    turnStarted: (_, session) => void continuations.delete(session),
    async beforeStop(session, signal) {
      if (session.parent) return undefined
      const count = continuations.get(session) ?? 0
      const { objection } = await run({ event: 'Stop', session, details: { stop_hook_active: count > 0 }, signal })
      if (!objection) return undefined
      if (count >= MAX_CONTINUATIONS) {
        session.notice('warning', `A Stop hook still objects after ${count} more tries, so the turn ends: ${objection}`)
        return undefined
      }
      continuations.set(session, count + 1)
      session.notice('info', `A Stop hook keeps the turn going: ${objection}`)
      return `A Stop hook says that the work is not finished:\n${objection}`
    },
  }
}

const METHODS: Record<HookEvent, (run: Run) => Methods> = {
  SessionStart: sessionStart,
  SessionEnd: (run) => ({
    async sessionClosing(session) {
      if (!session.parent) await run({ event: 'SessionEnd', session })
    },
  }),
  UserPromptSubmit: (run) => ({
    async admit(prompt, session, signal) {
      // The model wrote a subagent's task, but a steer to it is the user's.
      if (session.parent && !session.state.turn?.applied) return undefined
      return vetoOf(await run({ event: 'UserPromptSubmit', session, details: { prompt }, signal }))
    },
  }),
  PreToolUse: (run) => ({
    beforeTool: async (call, session, signal) =>
      vetoOf(await run({ event: 'PreToolUse', session, details: aboutCall(call), signal })),
  }),
  PostToolUse: (run) => ({
    async afterTool(call, result, session, signal) {
      const details = {
        ...aboutCall(call),
        tool_response: { text: result.text, outcome: result.outcome ?? 'completed' },
      }
      const { objection } = await run({ event: 'PostToolUse', session, details, signal })
      return objection ? { ...result, text: `${result.text}\n\nA PostToolUse hook objects:\n${objection}` } : result
    },
  }),
  PreCompact: (run) => ({
    beforeCompaction: async (session, signal) => void (await run({ event: 'PreCompact', session, signal })),
  }),
  Stop: stop,
}

/** It has methods for the configured events alone, since the runtime waits for each method that is there. */
export function hooks(project: Project): Feature {
  const run: Run = async (occasion) => (await import('./runner.ts')).runHooks(project, occasion)
  const events = new Set(project.config.hooks?.map(({ event }) => event))
  return Object.assign({ name: 'hooks' }, ...[...events].map((event) => METHODS[event](run)))
}
