import { estimateTokens } from '../common/text.ts'
import type { AssistantMessage, Attachment, Message, ToolPart, UserMessage } from '../protocol/messages.ts'
import type { AssistantContent, CallResult, ModelMessage, UserContent } from '../protocol/model.ts'
import type { SessionState } from '../protocol/state.ts'
import { visibleMessages } from './history.ts'
import * as wording from './wording.ts'

/** About what providers charge for an image, whatever its size in bytes. */
const TOKENS_PER_FILE = 1500

export const userText = (text: string): ModelMessage & { role: 'user' } => ({
  role: 'user',
  content: [{ type: 'text', text }],
})

function fileContent({ mime, url, filename }: Attachment): UserContent {
  if (/^(image\/(?!svg)|audio\/|video\/|application\/pdf)/.test(mime)) return { type: 'file', mime, url, filename }
  const text = new TextDecoder().decode(Buffer.from(url.slice(url.indexOf(',') + 1), 'base64'))
  return { type: 'text', text: wording.asAttachedText(filename ?? 'file', text) }
}

function fromUser({ origin, writtenEarlier, parts }: UserMessage): ModelMessage[] {
  // The call that follows a shell line holds both the command and its output.
  if (origin === 'shell') return []
  const frame = origin === 'steer' ? wording.asSteer : writtenEarlier ? wording.asWrittenEarlier : String
  // A client that cuts a text to length can split a character, and providers refuse a request that holds half of one.
  const content = parts.map(
    (part): UserContent =>
      part.type === 'text' ? { type: 'text', text: frame(part.text.toWellFormed()) } : fileContent(part),
  )
  return [{ role: 'user', content }]
}

function resultOf({ callID, tool, result = wording.NEVER_RAN, children = [] }: ToolPart): CallResult {
  // A parent that never finished has not passed on what its children found.
  const orphans = result.outcome === 'interrupted' ? children : []
  const texts = [result.text, ...orphans.map((child) => `[${child.tool}]\n${resultOf(child).text}`)]
  if (result.instructions) texts.push(wording.asNote(result.instructions))
  const isError = result.outcome !== undefined && result.outcome !== 'backgrounded'
  return { callID, tool, text: texts.join('\n\n') || '(no output)', isError, media: result.media }
}

function fromAssistant({ parts, model }: AssistantMessage, stale: boolean): ModelMessage[] {
  const calls = parts.filter((part) => part.type === 'tool')
  if (model === undefined) {
    return calls.map((call) =>
      userText(wording.asShellLine((call.input as { command: string }).command, resultOf(call).text)),
    )
  }
  // Providers refuse a message with nothing to show, as a steer leaves when it cuts in before the first word.
  if (calls.length === 0 && !parts.some((part) => part.type === 'text' && part.text.trim())) return []
  const content = parts.map(
    (part): AssistantContent =>
      part.type === 'tool'
        ? { type: 'call', callID: part.callID, tool: part.tool, input: part.input, meta: part.meta }
        : { type: part.type, text: part.text, meta: part.meta },
  )
  const said: ModelMessage = { role: 'assistant', content, model, stale }
  return calls.length > 0 ? [said, { role: 'tool', results: calls.map(resultOf) }] : [said]
}

function convert(message: Message, stale: boolean): ModelMessage[] {
  switch (message.role) {
    case 'user':
      return fromUser(message)
    case 'assistant':
      return fromAssistant(message, stale)
    case 'note':
      return [userText(wording.asNote(message.text))]
    case 'summary':
      return [userText(wording.asSummary(message.text))]
    case 'notice':
      return []
  }
}

const converted = new WeakMap<Message, { stale: boolean; messages: ModelMessage[]; tokens?: number }>()

function conversionOf(message: Message, stale?: boolean): { messages: ModelMessage[]; tokens?: number } {
  let known = converted.get(message)
  if (!known || (stale !== undefined && known.stale !== stale)) {
    known = { stale: stale ?? false, messages: convert(message, stale ?? false) }
    converted.set(message, known)
  }
  return known
}

/** The conversation as the model gets it. Responses are fresh only as far back as they all share `prefix`. */
export function modelMessages(state: Readonly<SessionState>, prefix: string): ModelMessage[] {
  const visible = visibleMessages(state)
  const lastStale = visible.findLastIndex(
    (message) => message.role === 'assistant' && message.model && message.prefix !== prefix,
  )
  return visible.flatMap(
    (message, index) => conversionOf(message, message.role === 'assistant' && index <= lastStale).messages,
  )
}

/** One message as plain text, with a marker in place of each file. */
export function plainText(message: ModelMessage): string {
  if (message.role === 'tool') return message.results.map(({ tool, text }) => `[${tool} result]\n${text}`).join('\n')
  const pieces = message.content.map((piece) => {
    if (piece.type === 'call') return `[${piece.tool} call] ${JSON.stringify(piece.input)}`
    return piece.type === 'file' ? `[file ${piece.filename ?? piece.mime}]` : piece.text
  })
  return pieces.join('\n')
}

function fileCount(message: ModelMessage): number {
  if (message.role === 'tool') return message.results.reduce((count, { media }) => count + (media?.length ?? 0), 0)
  return message.content.filter(({ type }) => type === 'file').length
}

export const asModelMessages = (message: Message): ModelMessage[] => conversionOf(message).messages

export function estimateMessage(message: Message): number {
  const conversion = conversionOf(message)
  conversion.tokens ??= conversion.messages.reduce(
    (sum, piece) => sum + estimateTokens(plainText(piece)) + fileCount(piece) * TOKENS_PER_FILE + 4,
    0,
  )
  return conversion.tokens
}
