import { plural } from '../common/text.ts'
import { messageOf, TillerError } from '../protocol/errors.ts'
import type { CommandInfo } from '../protocol/feature.ts'
import { textOf } from '../session/queue.ts'
import type { Draft } from './composer/attachments.ts'
import type { Line } from './parse-line.ts'
import { pickEffort, pickJob, pickModel, pickSession, pickSubagent } from './pickers.ts'
import { openQueue } from './queue-view.ts'
import { say, sessionOf, type Tui } from './tui.ts'

/** A command that acts on this screen. It runs at once, also during a turn. */
interface LocalCommand extends CommandInfo {
  run(tui: Tui, argument: string): void | Promise<void>
}

async function copyAnswer(tui: Tui): Promise<void> {
  const { messages } = tui.view.getState().state
  const answer = messages.findLast((message) => message.role === 'assistant' && textOf(message))
  if (answer?.role !== 'assistant') return say(tui, 'There is no answer to copy yet.')
  const text = textOf(answer)
  const size = plural(text.split('\n').length, 'line')
  if (await tui.host.copy(text)) say(tui, `Copied the last answer (${size}).`)
  else say(tui, `Asked the terminal to copy the last answer (${size}).`)
}

async function showHelp(tui: Tui): Promise<void> {
  await refreshCommands(tui)
  tui.view.print({ text: tui.host.help(allCommands(tui)) })
}

const LOCAL_COMMANDS: LocalCommand[] = [
  { name: 'queue', description: 'Steer, edit, reorder or cancel follow-ups', run: (tui) => openQueue(tui, 'dialog') },
  { name: 'model', description: 'Choose the model', argumentHint: '[name]', run: pickModel },
  { name: 'effort', description: 'Choose the reasoning effort', argumentHint: '[level]', run: pickEffort },
  { name: 'resume', description: 'Go to another session', argumentHint: '[search]', run: pickSession },
  { name: 'jobs', description: 'List and stop background work', run: pickJob },
  { name: 'subagents', description: 'Steer a running subagent', run: pickSubagent },
  { name: 'copy', description: 'Copy the last answer', run: copyAnswer },
  { name: 'help', description: 'Show the keys and commands', run: showHelp },
  { name: 'exit', description: 'Leave, and keep the queue', run: (tui) => tui.host.exit() },
]

const STEER: CommandInfo = { name: 'steer', description: 'Steer the running turn', argumentHint: '<text>' }

export const localCommand = (name: string): LocalCommand | undefined =>
  LOCAL_COMMANDS.find((command) => command.name === (name === 'quit' ? 'exit' : name))

export const allCommands = (tui: Tui): CommandInfo[] => [
  STEER,
  ...LOCAL_COMMANDS,
  ...tui.ui.getState().commands.filter(({ name }) => name !== STEER.name && !localCommand(name)),
]

export async function refreshCommands(tui: Tui): Promise<void> {
  tui.ui.setState({ commands: await tui.runtime.send('command.list', {}) })
  tui.composer.setCommands(allCommands(tui))
}

/** Starts a command of the runtime if it is immediate. False means that it belongs in the queue. */
export async function runImmediate(
  tui: Tui,
  { name, text }: Extract<Line, { kind: 'command' }>,
  draft: Draft,
): Promise<boolean> {
  const find = (): CommandInfo | undefined => tui.ui.getState().commands.find((command) => command.name === name)
  // Its file may have been written since the list was read.
  if (!find()) await refreshCommands(tui)
  const command = find()
  if (!command) throw new TillerError('invalid', `there is no command /${name}. /help lists them.`)
  if (!command.immediate) return false
  // Not awaited: a slow command must not hold up a steer.
  tui.runtime.send('command.run', { sessionID: await sessionOf(tui), text }).then(
    (result) => {
      tui.view.print(result)
      tui.composer.receive(result.draft ?? '', result.files)
    },
    (error: unknown) => {
      tui.composer.restore(draft)
      say(tui, messageOf(error), 'error')
    },
  )
  return true
}
