import type { OpenDocument } from '../../protocol/project.ts'
import type { Editor } from './editor.ts'
import type { Folded } from './folds.ts'
import type { History } from './history.ts'
import { SavedDraft } from './saved-draft.ts'

/** Long enough for a steer to reach the model before the history is written. */
const DELAY_MS = 300

/** Reads and writes the draft and the history, in order and away from the keys. A failure becomes a notice. */
export class Autosave {
  private readonly draft: SavedDraft
  private queue: Promise<void> = Promise.resolve()
  private timer: NodeJS.Timeout | undefined

  constructor(
    open: OpenDocument,
    private readonly editor: Editor,
    private readonly history: History,
    private readonly currentDraft: () => Folded,
  ) {
    this.draft = new SavedDraft(open)
    editor.store.subscribe((now, before) => {
      if (now.buffer.text !== before.buffer.text) this.timer ??= setTimeout(() => this.flush(), DELAY_MS).unref()
    })
  }

  load(onDraft: (content: Folded) => void, onHistory: () => void): void {
    this.enqueue('Cannot recover the draft', async () => {
      const content = await this.draft.recover()
      if (content) onDraft(content)
    })
    this.enqueue('Cannot read the history', () => this.history.load().then(onHistory))
  }

  /** Part of the saved draft is now in the journal. */
  noteSent(): void {
    try {
      this.draft.markSent()
    } catch {
      // The save that follows meets the same fault, and reports it.
    }
    this.saveDraft()
  }

  private saveDraft(): void {
    this.enqueue('Cannot save the draft', () => this.draft.save(this.currentDraft()))
  }

  /** The history goes first, since a cleared draft is moving there. */
  flush(): Promise<void> {
    clearTimeout(this.timer)
    this.timer = undefined
    this.enqueue('Cannot save the history', () => this.history.save())
    this.saveDraft()
    return this.queue
  }

  private enqueue(failure: string, work: () => Promise<void>): void {
    this.queue = this.queue.then(work).catch((error: unknown) => this.editor.report(failure, error))
  }
}
