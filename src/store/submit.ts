import type { Delivery } from '../protocol/inbox.ts'
import { localCommand } from './commands.ts'
import type { Draft } from './composer/attachments.ts'
import { type Line, parseLine } from './parse-line.ts'
import { promote, resumeQueue } from './queue-actions.ts'
import type { Tui } from './tui.ts'

function submitNothing(tui: Tui, delivery: Delivery | undefined): Promise<void> {
  return tui.outbox.inOrder(async () => {
    if (!tui.view.getState().state.turn) await resumeQueue(tui)
    else if (delivery) await promote(tui, delivery)
  })
}

/** Does what the draft's first characters ask for. */
export function sendLine(tui: Tui, draft: Draft, delivery?: Delivery): unknown {
  const { ui, composer, outbox, settings } = tui
  const { subagent } = ui.getState()
  const line: Line = draft.isMessage ? { kind: 'message', text: draft.text } : parseLine(draft.text)
  if (line.kind !== 'command') return outbox.submit({ draft, line, delivery, subagent })
  if (line.name === 'steer' && line.argument) {
    const message = { kind: 'message' as const, text: line.argument }
    return outbox.submit({ draft, line: message, delivery: delivery ?? settings.delivery, subagent })
  }
  const local = localCommand(line.name)
  if (!local && line.name !== 'steer') return outbox.submit({ draft, line, delivery })
  composer.sent(draft)
  return local ? local.run(tui, line.argument) : submitNothing(tui, delivery ?? settings.delivery)
}

export function submit(tui: Tui, delivery?: Delivery): unknown {
  tui.ui.setState({ notice: undefined })
  const draft = tui.composer.take()
  if (draft) return sendLine(tui, draft, delivery)
  return tui.composer.isEmpty() && !tui.ui.getState().subagent && submitNothing(tui, delivery)
}
