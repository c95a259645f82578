import { oneLine } from '../common/text.ts'
import type { Input, NewInput } from '../protocol/inbox.ts'
import type { TextPart, UserMessage } from '../protocol/messages.ts'
import type { SessionState } from '../protocol/state.ts'
import { type Change, putMessage, updateInput } from './change.ts'

export const UNTITLED = 'New session'

export function remove(ids: string[], id: string): void {
  const index = ids.indexOf(id)
  if (index >= 0) ids.splice(index, 1)
}

export function leaveQueue(state: SessionState, id: string): void {
  remove(state.queue, id)
  remove(state.places, id)
}

export function placeInQueue(state: SessionState, id: string, position: number): void {
  leaveQueue(state, id)
  const behind = state.queue[position]
  state.queue.splice(position, 0, id)
  state.places.splice(behind === undefined ? state.places.length : state.places.indexOf(behind), 0, id)
}

export function addInput(change: Change, input: NewInput, isRow: boolean): void {
  const { state, time } = change
  state.inputs.set(input.id, {
    ...input,
    status: 'queued',
    isRow,
    deliveries: 0,
    time: { created: time, updated: time },
  })
  state.inputOfMessage.set(input.messageID, input.id)
  updateInput(change, input.id, state.turn && !input.schedule ? { waited: true } : {})
  if (isRow) {
    state.queue.push(input.id)
    state.places.push(input.id)
  }
  if (state.info.title === UNTITLED && input.kind !== 'command' && input.text.trim()) {
    state.info = { ...state.info, title: oneLine(input.text, 60) }
  }
}

/** Makes the input a user message, and returns that message's id. */
export function deliver(change: Change, input: Input, origin: UserMessage['origin'], expanded?: string): string {
  const { state, time } = change
  state.undone = []
  const latest = state.messages.findLast(
    (message) => message.role === 'user' || (message.role === 'assistant' && message.parts.length > 0),
  )
  const text = expanded ?? input.text
  // A retry of the message that is still unanswered needs no second copy of it.
  if (latest?.role === 'user' && latest.inputID === input.id && textOf(latest) === text) return latest.id

  const id = input.deliveries === 0 ? input.messageID : `${input.messageID}_${input.deliveries}`
  const partID = (index: number): string => `prt_${id.replace(/^msg_/, '')}_${index}`
  const words: TextPart[] = text ? [{ id: partID(0), type: 'text', text }] : []
  const files = (input.files ?? []).map((file, index) => ({ ...file, id: partID(index + 1), type: 'file' as const }))
  putMessage(change, {
    id,
    role: 'user',
    time,
    origin,
    inputID: input.id,
    parts: [...words, ...files],
    ...(expanded !== undefined && { typed: input.text }),
    ...(origin === 'prompt' && input.waited && latest?.role === 'assistant' && { writtenEarlier: true }),
  })
  updateInput(change, input.id, { deliveries: input.deliveries + 1 })
  return id
}

/** The visible words of a message. */
export const textOf = (message: { parts: readonly { type: string; text?: string }[] }): string =>
  message.parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n\n')
