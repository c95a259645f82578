import type * as z from 'zod'
import { type CommandInput, type CommandName, type CommandOutputs, commandInputs } from '../protocol/commands.ts'
import { TillerError } from '../protocol/errors.ts'
import type { HostedRuntime } from '../protocol/runtime.ts'
import { validate } from '../protocol/validation.ts'
import type { Environment } from './environment.ts'
import type { Handlers, ParsedInput } from './handlers/handlers.ts'
import { queueHandlers } from './handlers/queue.ts'
import { sessionHandlers } from './handlers/session.ts'
import { Sessions } from './sessions.ts'
import { listCommands, runImmediateCommand } from './slash-commands.ts'

function handlersFor(sessions: Sessions): Handlers {
  const { models, listFiles } = sessions.environment
  return {
    ...sessionHandlers(sessions),
    ...queueHandlers(sessions),
    'question.list': () => sessions.questions.list(),
    'permission.reply': ({ id, ...answer }) => sessions.questions.answer(id, 'permission', answer),
    'question.reply': ({ id, answers }) => sessions.questions.answer(id, 'choice', { answers }),
    async 'job.stop'({ sessionID, id }) {
      const background = sessions.open(sessionID).jobs.get(id)
      if (!background) throw new TillerError('not_found', 'There is no such job.')
      background.job.stop()
      await background.job.done
      return true as const
    },
    'command.list': async () => (await listCommands(sessions)).map(({ run: _, ...info }) => info),
    'command.run': ({ sessionID, text }) => runImmediateCommand(sessions.open(sessionID), text),
    'model.list': () => models.list(),
    'model.current': async ({ sessionID }) => (await models.resolve(sessions.peek(sessionID).selection.model)).info,
    'file.list': listFiles,
  }
}

export function createRuntime(environment: Environment): HostedRuntime {
  const sessions = new Sessions(environment)
  const handlers = handlersFor(sessions)
  let closed: Promise<void> | undefined

  async function shutDown(): Promise<void> {
    await Promise.all([...sessions.opened.values()].map((session) => sessions.close(session)))
    await Promise.allSettled(environment.features.map(async (feature) => feature.close?.()))
  }

  function requireOpen(): void {
    if (closed) throw new TillerError('unreachable', 'Tiller is shutting down.')
  }

  return {
    async send<Name extends CommandName>(name: Name, input: CommandInput<Name>): Promise<CommandOutputs[Name]> {
      requireOpen()
      const schema: z.ZodType = commandInputs[name]
      const parsed = validate(schema, input) as ParsedInput<Name>
      const closing = 'sessionID' in parsed && parsed.sessionID && sessions.closingOf(parsed.sessionID)
      if (closing) await closing.then(requireOpen)
      return handlers[name](parsed)
    },
    async watch(sessionID, listener) {
      requireOpen()
      const closing = sessions.closingOf(sessionID)
      if (closing) await closing.then(requireOpen)
      const session = sessions.open(sessionID)
      const { channel } = session
      listener({
        type: 'snapshot',
        transactions: session.history(),
        live: channel.live,
        streaming: channel.streaming(),
      })
      const unsubscribe = channel.subscribe(listener)
      session.watchers++
      return () => {
        if (unsubscribe()) session.watchers--
      }
    },
    subscribe(listener) {
      sessions.listeners.add(listener)
      return () => sessions.listeners.delete(listener)
    },
    async wakeScheduled() {
      for (const { info, hasSchedule } of await sessions.list()) {
        try {
          if (hasSchedule && !closed) sessions.open(info.id)
        } catch (error) {
          // The process that holds the session runs its schedule.
          if (!(error instanceof TillerError && error.kind === 'conflict')) throw error
        }
      }
    },
    close() {
      closed ??= shutDown()
      return closed
    },
  }
}
