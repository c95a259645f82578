// Each process saves under its own id, and takes over only a draft whose process is gone.
import * as z from 'zod'
import { isRunning } from '../../common/processes.ts'
import type { Document, OpenDocument } from '../../protocol/project.ts'
import { Folded } from './folds.ts'

const Drafts = z.object({ drafts: z.array(z.object({ id: z.string(), pid: z.int().positive(), content: Folded })) })
type Drafts = z.infer<typeof Drafts>

export class SavedDraft {
  private readonly document: Document<Drafts>
  private readonly id = `${process.pid}-${Date.now()}`
  private adopted: string | undefined
  private isStored = false

  constructor(open: OpenDocument) {
    this.document = open('drafts', Drafts, { drafts: [] })
  }

  /** The latest orphaned draft. The next save removes it, in the write that replaces it. */
  async recover(): Promise<Folded | undefined> {
    const { drafts } = await this.document.read()
    const orphan = drafts.findLast(({ pid }) => pid === process.pid || !isRunning(pid))
    this.adopted = orphan?.id
    this.isStored = orphan !== undefined
    return orphan?.content
  }

  async save(content: Folded): Promise<void> {
    const { id, adopted } = this
    const own = content.text.trim() ? [{ id, pid: process.pid, content }] : []
    if (!this.isStored && own.length === 0) return
    await this.document.update((data) => {
      data.drafts = [...data.drafts.filter((draft) => draft.id !== id && draft.id !== adopted), ...own]
    })
    this.isStored = own.length > 0
  }
}
