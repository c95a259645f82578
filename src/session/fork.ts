import { newID } from '../protocol/ids.ts'
import type { Message, ToolPart } from '../protocol/messages.ts'

/** A client may name its message with a plain word, such as `1`, which is an id only where a pointer says so. */
const ID_IN_SUMMARY = /(?<=\bmessageID )[\w-]+|\b(?:msg|prt)_[\w-]+/g

/** The history under new message and part ids, also where a summary points at them. Call ids are the provider's, and stay. */
export function copyMessages(messages: Message[]): Message[] {
  const renamed = new Map<string, string>()
  const rename = (id: string): string => renamed.get(id) ?? id

  function replaceID(old: string, prefix: 'msg' | 'prt'): string {
    renamed.set(old, newID(prefix))
    return rename(old)
  }

  function copyPart<Part extends { id: string; children?: ToolPart[] }>(part: Part): Part {
    return { ...part, id: replaceID(part.id, 'prt'), ...(part.children && { children: part.children.map(copyPart) }) }
  }

  return messages.map((message): Message => {
    const copy = { ...message, id: replaceID(message.id, 'msg'), copied: true as const }
    if (copy.role === 'summary')
      return { ...copy, keep: copy.keep.map(rename), text: copy.text.replace(ID_IN_SUMMARY, rename) }
    if (copy.role === 'user') return { ...copy, parts: copy.parts.map(copyPart) }
    return copy.role === 'assistant' ? { ...copy, parts: copy.parts.map(copyPart) } : copy
  })
}
