import type { ToolPart } from '../protocol/messages.ts'
import { type Change, putMessage } from './change.ts'
import { NEVER_RAN, OUTCOME_UNKNOWN } from './wording.ts'

type Rewrite = (call: ToolPart) => ToolPart

/** Applies `rewrite` to the call and to those nested in it, keeping the identity of whatever does not change. */
function rewriteDeep(call: ToolPart, rewrite: Rewrite): ToolPart {
  const children = call.children?.map((child) => rewriteDeep(child, rewrite))
  const changed = children?.some((child, index) => child !== call.children?.[index])
  return rewrite(changed ? { ...call, children } : call)
}

function rewriteCalls(change: Change, messageID: string, rewrite: Rewrite): void {
  const message = change.state.messages[change.state.positions.get(messageID) ?? -1]
  if (message?.role !== 'assistant') return
  const parts = message.parts.map((part) => (part.type === 'tool' ? rewriteDeep(part, rewrite) : part))
  if (parts.some((part, index) => part !== message.parts[index])) putMessage(change, { ...message, parts })
}

export function updateCall(change: Change, messageID: string, partID: string, rewrite: Rewrite): void {
  rewriteCalls(change, messageID, (call) => (call.id === partID ? rewrite(call) : call))
}

/** Gives every call of the latest response a result, so that history never holds a call without one. */
export function answerOpenCalls(change: Change): void {
  const latest = change.state.messages.findLast(({ role }) => role === 'assistant')
  if (!latest) return
  rewriteCalls(change, latest.id, (call) =>
    call.result ? call : { ...call, endedAt: change.time, result: call.startedAt ? OUTCOME_UNKNOWN : NEVER_RAN },
  )
}

/** Every call in `parts`, each followed by those nested in it. */
export function callsIn(parts: readonly ({ type: 'text' | 'reasoning' } | ToolPart)[]): ToolPart[] {
  return parts.flatMap((part) => (part.type === 'tool' ? [part, ...callsIn(part.children ?? [])] : []))
}
