// Each process saves under its own id, and takes over only a draft whose process is gone.
import * as z from 'zod'
import { codeOf } from '../../protocol/errors.ts'
import type { Document, OpenDocument } from '../../protocol/project.ts'
import { Folded } from './folds.ts'

const SAVE_DELAY_MS = 300

const Drafts = z.object({ drafts: z.array(z.object({ id: z.string(), pid: z.int().positive(), content: Folded })) })
type Drafts = z.infer<typeof Drafts>

function isAnotherLiveProcess(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0)
  } catch (error) {
    return codeOf(error) === 'EPERM'
  }
}

export class SavedDraft {
  private readonly document: Document<Drafts>
  private readonly id = `${process.pid}-${Date.now()}`
  private adopted: string | undefined
  private isStored = false
  private timer: NodeJS.Timeout | undefined

  constructor(
    open: OpenDocument,
    private readonly current: () => Folded,
    private readonly inBackground: (work: () => Promise<void>) => void,
  ) {
    this.document = open('drafts', Drafts, { drafts: [] })
  }

  /** Hands the latest orphaned draft to `adopt`. The next save removes the orphan, in the write that replaces it. */
  async recover(adopt: (content: Folded) => void): Promise<void> {
    const { drafts } = await this.document.read()
    const orphan = drafts.findLast(({ id, pid }) => id !== this.id && !isAnotherLiveProcess(pid))
    if (!orphan) return
    this.adopted = orphan.id
    this.isStored = true
    adopt(orphan.content)
    this.save()
  }

  saveSoon(): void {
    this.timer ??= setTimeout(() => this.save(), SAVE_DELAY_MS).unref()
  }

  save(): void {
    clearTimeout(this.timer)
    this.timer = undefined
    const { id, adopted } = this
    const content = this.current()
    const wasStored = this.isStored
    this.isStored = content.text.trim() !== ''
    if (!wasStored && !this.isStored) return
    const own = this.isStored ? [{ id, pid: process.pid, content }] : []
    this.inBackground(() =>
      this.document.update((data) => {
        data.drafts = [...data.drafts.filter((draft) => draft.id !== id && draft.id !== adopted), ...own]
      }),
    )
  }
}
