import { unlessAborted } from '../common/abort.ts'
import { oneLine } from '../common/text.ts'
import { TillerError } from '../protocol/errors.ts'
import type { Command, CommandResult } from '../protocol/feature.ts'
import { newID, newRowID } from '../protocol/ids.ts'
import type { Entry } from '../protocol/journal.ts'
import { copyMessages } from '../session/fork.ts'
import { spendingOf } from '../session/history.ts'
import { UNTITLED } from '../session/queue.ts'
import { BEFORE_ANY_SCHEDULE, rowsInLine } from '../session/rows.ts'
import { askUser } from './approval.ts'
import { compact } from './compaction.ts'
import type { OpenSession } from './open-session.ts'
import type { Sessions } from './sessions.ts'
import type { Turn } from './turn.ts'

/** The rows behind the command were meant for the session that it leads to, so they go along. */
function switchTo(from: OpenSession, to: OpenSession): CommandResult {
  const rows = rowsInLine(from.state, BEFORE_ANY_SCHEDULE)
  if (rows.length > 0) {
    // Added first: a crash between the two lines leaves the rows paused in both sessions, and never in neither.
    to.commit(
      ...rows.map(
        ({ kind, text, files }): Entry => ({
          type: 'input.added',
          input: { id: newRowID(to.id), messageID: newID('msg'), kind, text, files },
        }),
      ),
    )
    from.record(...rows.map(({ id }): Entry => ({ type: 'input.cancelled', id, reason: `moved to session ${to.id}` })))
  }
  from.channel.publish({ type: 'switched', to: to.id })
  to.scheduler.advance()
  return {}
}

function builtInCommands(sessions: Sessions): Command[] {
  return [
    {
      name: 'new',
      description: 'Start a new session',
      run(_, { session }) {
        const entries: Entry[] = [{ type: 'session.selected', selection: session.state.selection }]
        return switchTo(sessions.open(session.id), sessions.create({ lazy: true, entries }))
      },
    },
    {
      name: 'fork',
      description: 'Go on in a copy of this session',
      argumentHint: '[title]',
      run(title, { session }) {
        const { info, selection, system, messages, features } = session.state
        const entries: Entry[] = [
          { type: 'session.selected', selection },
          ...(system === undefined ? [] : [{ type: 'session.instructed' as const, system }]),
          { type: 'history.copied', messages: copyMessages(messages) },
          // A goal comes along, and so must the tokens that count against its budget.
          spendingOf(session.state),
          ...[...features].map(([key, value]): Entry => ({ type: 'feature.stored', key, value })),
        ]
        // Without a title of its own, it takes one from its first message.
        const inherited = info.title === UNTITLED ? UNTITLED : `${info.title} (fork)`
        const fork = sessions.create({
          title: oneLine(title || inherited, 200),
          forkedFrom: info.id,
          entries,
        })
        return switchTo(sessions.open(session.id), fork)
      },
    },
    {
      name: 'rename',
      description: 'Give this session a title',
      argumentHint: '<title>',
      immediate: true,
      run(argument, { session }) {
        const title = oneLine(argument, 200)
        if (!title) throw new TillerError('invalid', 'Give the title: /rename <title>')
        session.commit({ type: 'session.renamed', title })
        return { text: `Renamed to "${title}".` }
      },
    },
    {
      name: 'compact',
      description: 'Replace the conversation so far with a summary',
      argumentHint: '[what to keep]',
      async run(focus, { session }) {
        const { turn } = sessions.open(session.id)
        return turn && (await compact(turn, { focus })) ? {} : { text: 'There is nothing to summarize yet.' }
      },
    },
  ]
}

/** Where two have one name, the earlier wins, so a project's file cannot replace a built-in command. */
export async function listCommands(sessions: Sessions): Promise<Command[]> {
  const offered = await Promise.all(sessions.environment.features.map((feature) => feature.commands?.() ?? []))
  const all = [...builtInCommands(sessions), ...offered.flat()]
  return all.filter((command) => all.find(({ name }) => name === command.name) === command)
}

async function findCommand(sessions: Sessions, line: string): Promise<{ command: Command; argument: string }> {
  const [, name = '', argument = ''] = /^\/?(\S*)\s*(.*)$/s.exec(line.trim()) ?? []
  const command = (await listCommands(sessions)).find((candidate) => candidate.name === name)
  if (!command) throw new TillerError('invalid', `There is no command /${oneLine(name, 40)}. /help lists them.`)
  return { command, argument }
}

export async function runQueuedCommand({ session, input, cancelled }: Turn): Promise<CommandResult> {
  const { command, argument } = await unlessAborted(findCommand(session.sessions, input.text), cancelled)
  // A steer waits for the command, so it does not withdraw the command's question.
  const caller = {
    session,
    tool: `/${command.name}`,
    partID: input.id,
    cancelled,
    steered: new AbortController().signal,
  }
  return command.run(argument, { session, cancelled, ask: (request) => askUser(caller, request) })
}

export async function runImmediateCommand(session: OpenSession, line: string): Promise<CommandResult> {
  const { command, argument } = await findCommand(session.sessions, line)
  if (!command.immediate)
    throw new TillerError('invalid', `/${command.name} acts on the conversation, so it goes through the queue.`)
  const ask = (): Promise<never> => Promise.reject(new TillerError('failed', `/${command.name} cannot ask a question.`))
  return command.run(argument, { session, cancelled: new AbortController().signal, ask })
}
