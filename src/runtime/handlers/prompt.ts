import { TillerError } from '../../protocol/errors.ts'
import { newID, newRowID } from '../../protocol/ids.ts'
import type { Row } from '../../protocol/inbox.ts'
import { MAX_WAITING_ROWS } from '../../protocol/limits.ts'
import { rowsInLine } from '../../session/rows.ts'
import { embed } from '../attachments.ts'
import type { OpenSession } from '../open-session.ts'
import type { ParsedInput } from './handlers.ts'

export async function submitPrompt(session: OpenSession, prompt: ParsedInput<'session.prompt'>): Promise<Row> {
  const { text, kind = 'message', files = [], messageID = newID('msg'), followup } = prompt
  const { state } = session
  if (!text.trim() && files.length === 0) throw new TillerError('invalid', 'text: must not be empty')
  // A turn that is being stopped pauses the queue as it ends, and this prompt was meant for afterwards.
  if (session.turn?.cancelled.aborted) await session.turn.finished()

  const known = state.inputOfMessage.get(messageID)
  if (known) return session.row(known)
  if (state.positions.has(messageID)) throw new TillerError('conflict', 'messageID: another message has this id')
  if (state.queue.length >= MAX_WAITING_ROWS) {
    throw new TillerError('conflict', `The queue is full, at ${MAX_WAITING_ROWS} rows.`, 'queue_full')
  }

  const waits = followup || session.turn || rowsInLine(state, Date.now()).length > 0
  const id = newRowID(session.id)
  session.commit({
    type: 'input.added',
    input: {
      id,
      messageID,
      kind: kind !== 'message' ? kind : waits ? 'followup' : 'prompt',
      text,
      ...(files.length > 0 && { files: files.map(embed) }),
    },
  })
  session.scheduler.advance()
  return session.row(id)
}
