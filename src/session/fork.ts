import { newID } from '../protocol/ids.ts'
import type { Message, ToolPart } from '../protocol/messages.ts'

function withNewIDs<Part extends { id: string; children?: ToolPart[] }>(part: Part): Part {
  return { ...part, id: newID('prt'), ...(part.children && { children: part.children.map(withNewIDs) }) }
}

/** The history under new message and part ids, also where a summary points at them. Call ids are the provider's, and stay. */
export function copyMessages(messages: Message[]): Message[] {
  const renamed = new Map<string, string>()
  const rename = (id: string): string => renamed.get(id) ?? id
  return messages.map((message): Message => {
    const copy = { ...message, id: newID('msg'), copied: true as const }
    renamed.set(message.id, copy.id)
    if (copy.role === 'summary')
      return { ...copy, keep: copy.keep.map(rename), text: copy.text.replace(/[\w-]+/g, rename) }
    if (copy.role === 'user') return { ...copy, parts: copy.parts.map(withNewIDs) }
    return copy.role === 'assistant' ? { ...copy, parts: copy.parts.map(withNewIDs) } : copy
  })
}
