import type { TextBuffer } from './buffer.ts'

const MAX_STEPS = 200
/** Each step holds a whole text, so a large draft gets fewer of them. */
const MAX_CHARACTERS = 8_000_000

export class UndoStack {
  private past: TextBuffer[] = []
  private future: TextBuffer[] = []
  private run: string | undefined

  /** Notes a step. Changes of the same `run`, such as the letters of a word, are undone together. */
  record(before: TextBuffer, after: TextBuffer, run?: string): void {
    const changed = before.text !== after.text
    if (changed && (run === undefined || run !== this.run)) {
      const room = Math.min(MAX_STEPS, Math.ceil(MAX_CHARACTERS / (before.text.length + 1)))
      this.past = [...this.past, before].slice(-room)
      this.future = []
    }
    this.run = changed ? run : undefined
  }

  undo(current: TextBuffer): TextBuffer {
    return this.step(current, this.past, this.future)
  }

  redo(current: TextBuffer): TextBuffer {
    return this.step(current, this.future, this.past)
  }

  private step(current: TextBuffer, from: TextBuffer[], to: TextBuffer[]): TextBuffer {
    const next = from.pop()
    if (next) to.push(current)
    this.run = undefined
    return next ?? current
  }
}
