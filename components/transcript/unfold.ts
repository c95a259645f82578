import type { Message } from '../../src/protocol/messages.ts'
import type { Block, Layout } from './layout.ts'
import { messageBlock, partBlock, remarkBlock } from './messages.ts'

interface Item {
  id: string
  render(layout: Layout): Block
}

function itemsOf(message: Message): Item[] {
  if (message.role !== 'assistant') return [{ id: message.id, render: (layout) => messageBlock(message, layout) }]
  return message.parts
    .filter((part) => part.type !== 'tool' || part.result)
    .map((part) => ({ id: part.id, render: (layout) => partBlock(part, layout) }))
}

/** Goes back through a session, a turn at a time, and gives in full what the transcript folded or left out. */
export class Unfolder {
  private readonly unfolded = new Set<string>()

  next(messages: Message[], leftOut: ReadonlySet<string>, layout: Layout): Block[] {
    const blocks: Block[] = []
    for (const message of messages.toReversed()) {
      for (const { id, render } of itemsOf(message).reverse()) {
        if (this.unfolded.has(id)) continue
        this.unfolded.add(id)
        const full = render({ ...layout, full: true })
        const unseen = leftOut.has(message.id) || full.rows.join('\n') !== render(layout).rows.join('\n')
        if (unseen && full.rows.length > 0) blocks.push(full)
      }
      if (blocks.length > 0 && message.role === 'user' && message.origin !== 'steer') break
    }
    if (blocks.length === 0) return [remarkBlock('nothing more is folded', layout)]
    const again = layout.expandKey ? `; ${layout.expandKey} again goes further back` : ''
    return [remarkBlock('in full', layout), ...blocks.reverse(), remarkBlock(`end${again}`, layout)]
  }
}
