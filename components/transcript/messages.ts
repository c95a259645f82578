import stringWidth from 'string-width'
import { oneLine } from '../../src/common/text.ts'
import type { AssistantPart, Message, Notice, UserMessage } from '../../src/protocol/messages.ts'
import { textOf } from '../../src/session/queue.ts'
import type { Printout } from '../../src/store/session-view.ts'
import { renderDiff } from '../text/diff.ts'
import { renderMarkdown } from '../text/markdown.ts'
import { hang, safeLines, truncate, wrapIndented, wrapWords } from '../text/wrap.ts'
import { glyphs, paint, plain } from '../theme.ts'
import { type CallOptions, callRows } from './calls.ts'
import { type Block, foldHint, type Layout } from './layout.ts'

const PROMPT_ROWS = 12
const THINKING_ROWS = 3
const DELIVERED = 'steered · delivered'
const NOTICE_LEADS: Record<Notice['level'], string> = {
  info: paint.muted(`${glyphs.info} `),
  warning: paint.warning(`${glyphs.warning} `),
  error: paint.error(`${glyphs.failed} `),
}

const plainRows = (text: string, width: number): string[] =>
  safeLines(text.trimEnd()).flatMap((line) => wrapIndented(line, width))

/** A long paste is cut before it is wrapped, since it can be megabytes. */
function promptRows(text: string, layout: Layout): string[] {
  if (layout.full) return plainRows(text, layout.width)
  const start = text.slice(0, 2 * PROMPT_ROWS * layout.width)
  const rows = plainRows(start, layout.width)
  if (start === text && rows.length <= PROMPT_ROWS + 2) return rows
  const rest = text.slice(start.length).trimEnd()
  const unwrapped = rest ? Math.max(rest.split('\n').length - 1, Math.ceil(rest.length / layout.width)) : 0
  return [...rows.slice(0, PROMPT_ROWS), foldHint(Math.max(rows.length - PROMPT_ROWS, 0) + unwrapped, layout)]
}

function userRows(message: UserMessage, layout: Layout): string[] {
  const width = layout.width - 2
  const text = message.typed ?? textOf(message)
  const rows = (text ? promptRows(text, { ...layout, width }) : []).map((row) => paint.strong(row))
  for (const part of message.parts) {
    if (part.type === 'file')
      rows.push(paint.muted(truncate(`attached ${oneLine(part.filename ?? part.mime, 200)}`, width)))
  }
  if (message.origin !== 'steer')
    return hang(paint.accent(`${message.origin === 'shell' ? '!' : glyphs.prompt} `), rows)

  const last = rows.pop() ?? ''
  const spare = width - stringWidth(last) - DELIVERED.length
  // The label stays near the text, so that a narrower window does not break the row.
  const ending = spare >= 3 ? [`${last}   ${paint.muted(DELIVERED)}`] : [last, paint.muted(DELIVERED)]
  return hang(paint.steer(`${glyphs.steer} `), [...rows, ...ending])
}

/** A heading with text under it that is shown only when unfolded. */
function foldedRows(heading: string, text: string, layout: Layout): string[] {
  if (layout.full) return [paint.muted(heading), ...hang('  ', renderMarkdown(text, layout.width - 2))]
  const hint = layout.expandKey ? ` · ${layout.expandKey}` : ''
  const gist = oneLine((text.trimStart().split('\n', 1)[0] ?? '').replace(/[*#`]/g, ''), layout.width)
  return [paint.muted(truncate(`${heading} · ${gist}`, layout.width - hint.length) + hint)]
}

export function thinkingBlock(text: string, { width }: Layout): Block {
  const lines = safeLines(text.slice(-2000).replaceAll('**', '')).filter((line) => line.trim())
  const rows = lines.slice(-THINKING_ROWS).flatMap((line) => wrapWords(line, width - 2))
  return {
    rows: [`${glyphs.thought} thinking`, ...hang('  ', rows.slice(-THINKING_ROWS))].map((row) => paint.muted(row)),
  }
}

export function partBlock(part: AssistantPart, layout: Layout, options?: CallOptions): Block {
  if (part.type === 'text') return { rows: renderMarkdown(part.text, layout.width) }
  if (part.type === 'reasoning') {
    return { rows: part.text.trim() ? foldedRows(`${glyphs.thought} thought`, part.text, layout) : [] }
  }
  const rows = callRows(part, layout, options)
  return { rows, tight: rows.length === 1, attached: options?.typed }
}

export function messageBlock(message: Exclude<Message, { role: 'assistant' }>, layout: Layout): Block {
  switch (message.role) {
    case 'user':
      return { rows: userRows(message, layout) }
    case 'notice': {
      const style = { info: paint.muted, warning: plain, error: paint.error }[message.level]
      const rows = plainRows(message.text, layout.width - 2).map((row) => style(row))
      return { rows: hang(NOTICE_LEADS[message.level], rows) }
    }
    case 'summary':
      return { rows: foldedRows('≡ compacted', message.text, layout) }
    case 'note':
      return { rows: [] }
  }
}

export function printoutBlock({ text, format }: Extract<Printout, { type: 'text' }>, { width }: Layout): Block {
  if (format === 'markdown') return { rows: renderMarkdown(text, width) }
  return { rows: format === 'diff' ? renderDiff(text, width) : plainRows(text, width) }
}

/** Tiller's own word on the transcript, such as where a session starts. */
export const remarkBlock = (text: string, { width }: Layout): Block => ({
  rows: hang('── ', wrapWords(oneLine(text, 300), width - 3)).map((row) => paint.muted(row)),
})
