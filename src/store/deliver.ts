// Turns a submitted draft into the command that the runtime gets: a steer, a prompt, or a slash command that runs at once.
import { codeOf, TillerError } from '../protocol/errors.ts'
import { newID } from '../protocol/ids.ts'
import { whyNotSteerable } from '../session/rows.ts'
import { runImmediate } from './commands.ts'
import type { Outgoing, Request } from './outbox.ts'
import { steerSubagent } from './subagents.ts'
import { generationOf, say, sessionOf, type Tui } from './tui.ts'

/** False when there is no turn to steer. */
async function steer(tui: Tui, sessionID: string, { line, delivery }: Outgoing, request: Request): Promise<boolean> {
  if (!request.steer && delivery) {
    const expectedGeneration = tui.view.getState().state.turn?.generation ?? (await generationOf(tui, sessionID))
    if (expectedGeneration) request.steer = { expectedGeneration, clientID: newID('str'), delivery }
  }
  if (!request.steer) return false
  const { reason, detail } = await tui.runtime.send('session.steer', { sessionID, text: line.text, ...request.steer })
  if (reason === 'admission_rejected') throw new TillerError('invalid', `a hook refused it: ${detail}`)
  return reason !== 'generation_not_active'
}

/** Resolves once the runtime has the text. A steer that cannot be one is queued, or becomes the next prompt. */
export async function deliver(tui: Tui, outgoing: Outgoing, request: Request): Promise<void> {
  const { line, draft, delivery, subagent } = outgoing
  const sessionID = tui.ui.getState().sessionID ?? (await sessionOf(tui))
  if (line.kind === 'command' && (await runImmediate(tui, line, draft))) return

  const kind = line.kind === 'message' ? 'followup' : line.kind
  let obstacle = whyNotSteerable({ kind, text: line.text, files: draft.onlyMentions ? [] : draft.files })
  if (subagent) {
    if (obstacle) throw new TillerError('invalid', `a subagent cannot be steered with this, since ${obstacle}.`)
    return steerSubagent(tui, subagent, draft, line.text, delivery ?? tui.settings.delivery)
  }
  if (!obstacle && (delivery || request.steer)) {
    try {
      if (await steer(tui, sessionID, outgoing, request)) return
      if (outgoing.isInterrupted) throw new TillerError('conflict', 'the turn was stopped first.')
    } catch (error) {
      if (codeOf(error) !== 'too_many_pending') throw error
      obstacle = 'too many steers are pending'
    }
  }
  const row = await tui.runtime.send('session.prompt', {
    sessionID,
    kind: line.kind,
    text: line.text,
    files: draft.files,
    messageID: request.messageID,
  })
  if (delivery && obstacle && row.status === 'queued') say(tui, `Queued, not steered: ${obstacle}.`, 'warning')
}
