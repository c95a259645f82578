import type { Block } from './layout.ts'

/** Collects blocks as rows, with the blank rows between them. It remembers how the rows that it gave out ended. */
export class Page {
  private rows: string[] = []
  private last: { tight?: boolean; source?: object } = {}

  /** Rows from one `source` join up, unless something came between them. */
  add({ rows, tight, attached }: Block, source?: object): void {
    if (rows.length === 0) return
    const joined = attached || (tight && this.last.tight) || (source && source === this.last.source)
    if (!joined && rows[0] !== '') this.rows.push('')
    for (const row of rows) this.rows.push(row && ` ${row}`)
    this.last = { tight, source }
  }

  take(): string[] {
    return this.rows.splice(0)
  }

  /** An empty page that goes on from this one, and leaves it as it is. */
  draft(): Page {
    const page = new Page()
    page.last = this.last
    return page
  }
}
