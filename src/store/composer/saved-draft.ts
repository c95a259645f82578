// Each process saves under its own id, and takes over only a draft whose process is gone.
import * as z from 'zod'
import { isRunning } from '../../common/processes.ts'
import type { Document, OpenDocument } from '../../protocol/project.ts'
import { Folded } from './folds.ts'

const Drafts = z.object({ drafts: z.array(z.object({ id: z.string(), pid: z.int().positive(), content: Folded })) })
type Drafts = z.infer<typeof Drafts>

/** Saved drafts whose text has since been sent. A save takes a while, and a kill before it must not bring them back. */
const SentDrafts = z.object({ ids: z.array(z.string()) })

export class SavedDraft {
  private readonly document: Document<Drafts>
  private readonly sent: Document<z.infer<typeof SentDrafts>>
  private readonly owner = `${process.pid}-${Date.now()}`
  private saves = 0
  /** The ids of this process's entries that are on disk, or on their way there. */
  private stored: string[] = []
  private canMark = false

  constructor(open: OpenDocument) {
    this.document = open('drafts', Drafts, { drafts: [] })
    this.sent = open('sent-drafts', SentDrafts, { ids: [] })
  }

  /** The latest orphaned draft. The next save removes it, in the write that replaces it. */
  async recover(): Promise<Folded | undefined> {
    const [{ drafts }, { ids }] = await Promise.all([this.document.read(), this.sent.read()])
    // Reading has shown that the file is not of a newer format.
    this.canMark = true
    const orphan = drafts.findLast(({ id, pid }) => !ids.includes(id) && (pid === process.pid || !isRunning(pid)))
    this.stored = drafts.flatMap(({ id }) => (id === orphan?.id || ids.includes(id) ? [id] : []))
    return orphan?.content
  }

  markSent(): void {
    if (this.canMark && this.stored.length > 0) this.sent.overwrite({ ids: this.stored })
  }

  async save(content: Folded): Promise<void> {
    const replaced = this.stored
    const own = content.text.trim() ? [{ id: `${this.owner}-${this.saves++}`, pid: process.pid, content }] : []
    if (replaced.length + own.length === 0) return
    const ids = own.map(({ id }) => id)
    this.stored = [...replaced, ...ids]
    await this.document.update((data) => {
      data.drafts = [...data.drafts.filter(({ id }) => !replaced.includes(id)), ...own]
    })
    this.stored = ids
  }
}
