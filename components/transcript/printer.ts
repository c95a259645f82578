import { plural } from '../../src/common/text.ts'
import type { AssistantMessage, Message } from '../../src/protocol/messages.ts'
import type { SessionState } from '../../src/protocol/state.ts'
import { textOf } from '../../src/session/queue.ts'
import type { ViewState } from '../../src/store/session-view.ts'
import { MARKUP } from '../text/late.ts'
import type { Layout } from './layout.ts'
import { messageBlock, partBlock, printoutBlock, remarkBlock, thinkingBlock } from './messages.ts'
import { Page } from './page.ts'
import { Replies } from './replies.ts'
import { Unfolder } from './unfold.ts'

/** How much of a stored session is printed when it opens. */
const RECENT = { messages: 40, characters: 20_000 }

const wordsOf = (message: Message): string => (message.role === 'assistant' ? textOf(message) : '')
const isSpoken = ({ role }: Message): boolean => role === 'user' || role === 'assistant'

function startOfRecent(messages: Message[]): number {
  let characters = 0
  const lastOld = messages.findLastIndex((message, index) => {
    const full = characters > RECENT.characters || messages.length - index > RECENT.messages
    characters += wordsOf(message).length
    return full
  })
  return lastOld + 1
}

/**
 * Decides what goes to scrollback. Everything is printed once, by id, in order, and when it can no longer change; the
 * rest is the tail. It compares states and follows no events, so a repeated snapshot is just another state.
 */
export class Printer {
  private readonly page = new Page()
  private readonly replies = new Replies(this.page)
  private readonly unfolder = new Unfolder()
  /** Ids of messages, and of the parts of messages that are not yet whole. */
  private readonly printed = new Set<string>()
  private readonly leftOut = new Set<string>()
  private readonly undone = new Set<string>()
  private sessionID = ''
  /** The view changes it in place, up to the moment when it leaves the session. */
  private state?: SessionState
  /** The messages at the start of the session that need no more printing. */
  private passed: Message[] = []
  private printouts = 0

  /** Whether Markdown is about to be printed that should wait for its styles. */
  needsGrammars({ state, streaming, printouts }: ViewState): boolean {
    const start = state.info.id === this.sessionID ? this.passed.length : startOfRecent(state.messages)
    const texts = [...state.messages.slice(start).map(wordsOf), ...streaming.map(({ text }) => text)]
    return (
      texts.some((text) => MARKUP.test(text)) ||
      printouts.slice(this.printouts).some((printout) => printout.type === 'unfold' || printout.format === 'markdown')
    )
  }

  /** The rows that have settled since the last call. */
  settle(view: ViewState, layout: Layout): string[] {
    const { state } = view
    if (state.info.id === this.sessionID) this.noteUndo(state, layout)
    else {
      // A turn's end and the `/new` that was queued behind it can fall in one frame.
      if (this.state) this.printMessages({ ...view, state: this.state }, layout)
      this.enter(state, layout)
    }
    this.state = state

    const waiting = state.messages.slice(this.passed.length)
    const stored = waiting.flatMap((message) => (message.role === 'assistant' ? message.parts : []))
    this.replies.keepOnly(this.sessionID, [
      ...stored.map(({ id }) => id),
      ...view.streaming.map(({ partID }) => partID),
    ])
    this.noteRedo(waiting, layout)
    this.printMessages(view, layout)
    if (this.passed.length === state.messages.length) this.printStreaming(view, layout)
    this.printPrintouts(view, Number.POSITIVE_INFINITY, layout)
    return this.page.take()
  }

  /** The rows that may still change. */
  tail({ state, streaming, progress }: ViewState, layout: Layout): string[] {
    const tail = this.page.draft()
    for (const message of state.messages.slice(this.passed.length)) {
      if (message.role !== 'assistant') tail.add(messageBlock(message, layout))
      else {
        const parts = message.parts.filter(({ id }) => !this.printed.has(id))
        for (const part of parts) tail.add(partBlock(part, layout, { progress, typed: !message.model }))
      }
    }
    for (const { partID, kind, text } of streaming) {
      if (kind === 'text') this.replies.preview(partID, tail, layout)
      else if (!this.printed.has(partID)) tail.add(thinkingBlock(text, layout))
    }
    return tail.take()
  }

  private enter({ info, messages }: SessionState, layout: Layout): void {
    this.replies.disown(layout)
    const old = messages.slice(0, startOfRecent(messages)).filter(({ id }) => !this.printed.has(id))
    const above = messages.some(({ id }) => this.printed.has(id))
    const hidden = old.filter(isSpoken).length
    const facts = [
      messages.length > 0 ? info.title || 'session' : 'new session',
      above && 'continued from above',
      hidden > 0 && `${plural(hidden, 'earlier message')} not shown`,
    ]
    if (this.sessionID || messages.some(({ role }) => role === 'assistant')) {
      this.page.add(remarkBlock(facts.filter(Boolean).join(' · '), layout))
    }
    for (const { id } of old) {
      this.printed.add(id)
      this.leftOut.add(id)
    }
    this.sessionID = info.id
    this.passed = []
  }

  private noteUndo({ messages }: SessionState, layout: Layout): void {
    const kept = this.passed.findLastIndex(({ id }, index) => messages[index]?.id === id) + 1
    const gone = this.passed.splice(kept)
    for (const { id } of gone) this.undone.add(id)
    const count = gone.filter(isSpoken).length
    if (count > 0) this.page.add(remarkBlock(`${plural(count, 'message')} above undone`, layout))
  }

  private noteRedo(waiting: Message[], layout: Layout): void {
    const count = waiting.filter((message) => this.undone.delete(message.id) && isSpoken(message)).length
    if (count > 0) this.page.add(remarkBlock(`${plural(count, 'message')} above restored`, layout))
  }

  private printMessages(view: ViewState, layout: Layout): void {
    for (const message of view.state.messages.slice(this.passed.length)) {
      this.printPrintouts(view, this.passed.length, layout)
      if (!this.printed.has(message.id) && !this.printMessage(message, layout)) return
      this.printed.add(message.id)
      this.passed.push(message)
    }
  }

  /** Those that came before the message at `position`. One frame can hold a command's output and the next row's turn. */
  private printPrintouts({ state, printouts }: ViewState, position: number, layout: Layout): void {
    for (const printout of printouts.slice(this.printouts)) {
      if (printout.after > position) return
      if (printout.type === 'text') this.page.add(printoutBlock(printout, layout))
      else for (const block of this.unfolder.next(state.messages, this.leftOut, layout)) this.page.add(block)
      this.printouts++
    }
  }

  /** False while it waits for a call. */
  private printMessage(message: Message, layout: Layout): boolean {
    if (message.role === 'assistant') return this.printResponse(message, layout)
    if (message.role !== 'note') this.replies.disown(layout)
    this.page.add(messageBlock(message, layout))
    return true
  }

  private printResponse({ parts, model }: AssistantMessage, layout: Layout): boolean {
    for (const part of parts) {
      if (this.printed.has(part.id)) continue
      if (part.type === 'tool' && !part.result) return false
      if (part.type === 'text') this.replies.print(this.sessionID, part.id, part.text, true, layout)
      else this.page.add(partBlock(part, layout, { typed: !model }))
      this.replies.forget(part.id)
      this.printed.add(part.id)
    }
    for (const { id } of parts) this.printed.delete(id)
    return true
  }

  private printStreaming({ streaming }: ViewState, layout: Layout): void {
    for (const [index, { partID: id, kind, text }] of streaming.entries()) {
      const later = streaming.slice(index + 1)
      // Some models think between the words of one text part, so only another text part ends it.
      if (kind === 'text')
        this.replies.print(
          this.sessionID,
          id,
          text,
          later.some((part) => part.kind === 'text'),
          layout,
        )
      else if (later.length > 0 && !this.printed.has(id)) {
        this.page.add(partBlock({ id, type: 'reasoning', text }, layout))
        this.printed.add(id)
      }
    }
  }
}
