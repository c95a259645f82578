import { messageOf, TillerError } from '../protocol/errors.ts'
import { newID } from '../protocol/ids.ts'
import type { AssistantMessage } from '../protocol/messages.ts'
import { admit } from './admission.ts'
import { settleCalls } from './dispatcher.ts'
import { runTurn } from './loop.ts'
import { runQueuedCommand } from './slash-commands.ts'
import type { Turn } from './turn.ts'

/** Does what the row asks, and ends the turn whatever happens. */
export async function runRow(turn: Turn): Promise<void> {
  try {
    const { kind, text } = turn.input
    if (kind === 'shell') await runShellLine(turn)
    else if (kind === 'command') await runCommand(turn)
    else await sendToModel(turn, text)
    // A steer that arrived during a command or a shell line gets its step as well.
    if (!turn.ended && !turn.endIfSettled()) await runTurn(turn)
  } catch (error) {
    if (turn.cancelled.aborted) turn.end('cancelled')
    else turn.end('failed', messageOf(error))
  }
}

function enterHistory(turn: Turn, expanded?: string): void {
  const { session, input } = turn
  turn.cancelled.throwIfAborted()
  session.commit({ type: 'input.applied', id: input.id, expanded })
  for (const feature of session.environment.features) feature.turnStarted?.(input, session)
}

async function sendToModel(turn: Turn, text: string): Promise<void> {
  const refusal = await admit(turn, text)
  if (refusal) return turn.end('vetoed', `A hook refused the prompt: ${refusal.veto}`)
  enterHistory(turn, turn.input.kind === 'command' ? text : undefined)
  turn.unfinished = true
}

async function runCommand(turn: Turn): Promise<void> {
  turn.show({ type: 'busy', phase: 'command' })
  const { prompt, ...result } = await runQueuedCommand(turn)
  if (result.text || result.draft) turn.session.channel.publish({ type: 'output', result })
  if (prompt) await sendToModel(turn, prompt)
}

async function runShellLine(turn: Turn): Promise<void> {
  const { session, input } = turn
  const id = newID('prt')
  const message: AssistantMessage = {
    id: newID('msg'),
    role: 'assistant',
    time: Date.now(),
    finishReason: 'tool-calls',
    parts: [{ id, type: 'tool', callID: id, tool: 'bash', input: { command: input.text } }],
  }
  // The features are asked one by one, so that a shell line never waits for an MCP server.
  for (const feature of session.environment.features) {
    const bash = (await feature.tools?.(session))?.find(({ name }) => name === 'bash')
    if (!bash) continue
    enterHistory(turn)
    session.commit({ type: 'shell.called', message })
    return settleCalls(turn, message, [bash])
  }
  throw new TillerError('failed', 'This runtime has no shell.')
}
