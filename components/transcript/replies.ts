import { MarkdownStream } from '../text/markdown.ts'
import type { Layout } from './layout.ts'
import { remarkBlock } from './messages.ts'
import type { Page } from './page.ts'

interface Reply {
  sessionID: string
  stream: MarkdownStream
  /** The text that the stream has been given. */
  read: string
  printed: boolean
}

/**
 * Text parts that are printed as they arrive. Scrollback cannot be taken back, so when an attempt fails its rows stay:
 * a retry that starts with the same words goes on from them, and any other is marked as a new start.
 */
export class Replies {
  private readonly open = new Map<string, Reply>()
  private abandoned?: Reply

  constructor(private readonly page: Page) {}

  /** Prints what is new in `text`. `ended` also prints the last line. */
  print(sessionID: string, partID: string, text: string, ended: boolean, layout: Layout): void {
    if (!this.open.has(partID) && this.abandoned) {
      const { read } = this.abandoned
      if (text.startsWith(read)) this.open.set(partID, this.abandoned)
      else if (!ended && read.startsWith(text)) return
      else this.disown(layout)
      this.abandoned = undefined
    }
    const reply = this.open.get(partID) ?? { sessionID, stream: new MarkdownStream(), read: '', printed: false }
    this.open.set(partID, reply)
    const rows = reply.stream.push(text.slice(reply.read.length), layout.width)
    const all = ended ? rows.concat(reply.stream.end(layout.width)) : rows
    reply.read = text
    reply.printed ||= all.length > 0
    this.page.add({ rows: all }, reply)
  }

  forget(partID: string): void {
    this.open.delete(partID)
  }

  /** Notes which of the session's parts have gone without being stored. */
  keepOnly(sessionID: string, partIDs: string[]): void {
    for (const [partID, reply] of this.open) {
      if (reply.sessionID !== sessionID || partIDs.includes(partID)) continue
      this.open.delete(partID)
      if (reply.printed) this.abandoned = reply
    }
  }

  /** Says that the rows of a failed attempt, if there are any, are no part of the conversation. */
  disown(layout: Layout): void {
    if (this.abandoned) this.page.add(remarkBlock('the reply above was cut off and is not kept', layout))
    this.abandoned = undefined
  }

  preview(partID: string, tail: Page, { width }: Layout): void {
    const reply = this.open.get(partID)
    if (reply) tail.add({ rows: reply.stream.preview(width) }, reply)
  }
}
