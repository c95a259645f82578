import { cutMiddle, estimateTokens } from '../common/text.ts'
import type { Message } from '../protocol/messages.ts'
import type { SessionState } from '../protocol/state.ts'
import { asModelMessages, estimateMessage, plainText } from './context.ts'
import { visibleMessages } from './history.ts'

const MAX_RESULT_CHARS = 4000

export const sumTokens = (messages: Message[]): number =>
  messages.reduce((sum, message) => sum + estimateMessage(message), 0)

/** The size of the next request: the provider's latest count, plus an estimate of what has come since. */
export function contextSize(state: Readonly<SessionState>): number {
  const visible = visibleMessages(state)
  if (state.usage.context === undefined) return estimateTokens(state.system ?? '') + sumTokens(visible)
  const counted = visible.findLastIndex((message) => message.role === 'assistant' && message.tokens)
  const response = visible[counted]
  const results = response ? asModelMessages(response).filter(({ role }) => role === 'tool') : []
  return state.usage.context + estimateTokens(results.map(plainText).join('')) + sumTokens(visible.slice(counted + 1))
}

/**
 * Divides what the model sees into what a summary covers and what stays word for word: the latest messages that fit in
 * `recentTokens`, and whatever the user said since the model last finished. A call and its result are one message.
 */
export function splitForSummary(
  state: Readonly<SessionState>,
  recentTokens: number,
): { covered: Message[]; keep: string[] } {
  const visible = visibleMessages(state).filter(({ role }) => role !== 'notice')
  const answered = visible.findLastIndex(
    (message) =>
      message.role === 'assistant' &&
      message.finishReason === 'stop' &&
      !message.parts.some(({ type }) => type === 'tool'),
  )
  let room = recentTokens
  const lastOld = visible.findLastIndex((message) => {
    room -= estimateMessage(message)
    return room < 0 || message.role === 'summary'
  })
  const stays = (message: Message, index: number): boolean =>
    index > lastOld || (message.role === 'user' && index > answered)
  return {
    covered: visible.filter((message, index) => !stays(message, index)),
    keep: visible.filter(stays).map(({ id }) => id),
  }
}

/** The messages as one text for the summarizer, without reasoning and with long results shortened. */
export function transcriptOf(messages: Message[]): string {
  const sections = messages.flatMap(asModelMessages).map((message) => {
    if (message.role === 'user') return `## User\n${plainText(message)}`
    if (message.role === 'assistant') {
      return `## Assistant\n${plainText({ ...message, content: message.content.filter(({ type }) => type !== 'reasoning') })}`
    }
    return plainText({
      role: 'tool',
      results: message.results.map((result) => ({ ...result, text: cutMiddle(result.text, MAX_RESULT_CHARS) })),
    })
  })
  return sections.join('\n\n')
}
