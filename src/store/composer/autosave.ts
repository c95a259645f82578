import type { Editor } from './editor.ts'
import type { Folded } from './folds.ts'
import type { History } from './history.ts'

/** Where a draft outlives its process. */
export interface DraftFile {
  /** Takes over the latest draft whose process is gone. */
  recover(): Promise<Folded | undefined>
  /** A blank draft leaves no file. */
  save(content: Folded): void
  /** What was saved outlives a kill at once, and a power cut after this. */
  sync(): Promise<void>
}

/** The least lets a key's frame go out first. */
const DRAFT_DELAY_MS = { least: 20, most: 300 }
/** A save waits this many times as long as the last one took, so a huge draft or a slow disk does not slow the keys. */
const DELAY_PER_SAVE_TIME = 20
/** Long enough for a steer to reach the model before the slower writes start. */
const SYNC_DELAY_MS = 300

/** Reads and writes the draft and the history, away from the keys. A failure becomes a notice. */
export class Autosave {
  private queue: Promise<void> = Promise.resolve()
  private draftTimer: NodeJS.Timeout | undefined
  private syncTimer: NodeJS.Timeout | undefined
  private lastSaveMs = 0

  constructor(
    private readonly file: DraftFile,
    private readonly editor: Editor,
    private readonly history: History,
    private readonly currentDraft: () => Folded,
  ) {
    editor.store.subscribe((now, before) => now.buffer.text !== before.buffer.text && this.saveSoon())
  }

  load(onDraft: (content: Folded) => void, onHistory: () => void): void {
    this.enqueue('Cannot recover the draft', async () => {
      const content = await this.file.recover()
      if (content) onDraft(content)
    })
    this.enqueue('Cannot read the history', () => this.history.load().then(onHistory))
  }

  saveSoon(): void {
    const { least, most } = DRAFT_DELAY_MS
    const delay = Math.min(most, Math.max(least, this.lastSaveMs * DELAY_PER_SAVE_TIME))
    this.draftTimer ??= setTimeout(() => this.saveDraft(), delay).unref()
    this.syncTimer ??= setTimeout(() => this.sync(), SYNC_DELAY_MS).unref()
  }

  saveDraft(): void {
    clearTimeout(this.draftTimer)
    this.draftTimer = undefined
    const start = performance.now()
    try {
      this.file.save(this.currentDraft())
    } catch (error) {
      this.editor.report('Cannot save the draft', error)
    }
    this.lastSaveMs = performance.now() - start
  }

  saveHistory(): void {
    this.enqueue('Cannot save the history', () => this.history.save())
  }

  /** The draft goes last, since one that is still being recovered belongs in it. */
  async flush(): Promise<void> {
    this.saveHistory()
    await this.queue
    this.saveDraft()
    this.sync()
    await this.queue
  }

  private sync(): void {
    clearTimeout(this.syncTimer)
    this.syncTimer = undefined
    if (this.draftTimer) this.saveDraft()
    this.enqueue('Cannot save the draft', () => this.file.sync())
    this.saveHistory()
  }

  private enqueue(failure: string, work: () => Promise<void>): void {
    this.queue = this.queue.then(work).catch((error: unknown) => this.editor.report(failure, error))
  }
}
