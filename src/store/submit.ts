import type { Delivery } from '../protocol/inbox.ts'
import { localCommand } from './commands.ts'
import type { Draft } from './composer/attachments.ts'
import { deliver } from './deliver.ts'
import type { Outgoing } from './outbox.ts'
import { type Line, parseLine } from './parse-line.ts'
import { promote, resumeQueue } from './queue-actions.ts'
import type { Tui } from './tui.ts'

const post = (tui: Tui, outgoing: Outgoing): void =>
  tui.outbox.submit(outgoing, (request) => deliver(tui, outgoing, request))

/** With no draft, the keys that send act on the queue. */
function submitNothing(tui: Tui, delivery: Delivery | undefined): Promise<void> {
  return tui.outbox.inOrder(async () => {
    if (!tui.view.getState().state.turn) await resumeQueue(tui)
    else if (delivery) await promote(tui, delivery)
  })
}

/** Does what the draft's first characters ask for. */
export async function sendLine(tui: Tui, draft: Draft, delivery?: Delivery): Promise<void> {
  const { subagent } = tui.ui.getState()
  const line: Line = draft.isMessage ? { kind: 'message', text: draft.text } : parseLine(draft.text)
  if (line.kind !== 'command') return post(tui, { draft, line, delivery, subagent })

  if (line.name === 'steer') {
    const steer = { draft, subagent, delivery: delivery ?? tui.settings.delivery }
    if (line.argument) return post(tui, { ...steer, line: { kind: 'message', text: line.argument } })
    tui.composer.sent(draft)
    return submitNothing(tui, steer.delivery)
  }
  const local = localCommand(line.name)
  if (!local) return post(tui, { draft, line, delivery })
  tui.composer.sent(draft)
  return local.run(tui, line.argument)
}

/** Sends the draft. With a `delivery`, it steers the running turn. */
export async function submit(tui: Tui, delivery?: Delivery): Promise<void> {
  tui.ui.setState({ notice: undefined })
  const draft = tui.composer.take()
  if (draft) await sendLine(tui, draft, delivery)
  else if (tui.composer.isEmpty() && !tui.ui.getState().subagent) await submitNothing(tui, delivery)
}
