import { createReadStream } from 'node:fs'
import { MAX_TOOL_OUTPUT_CHARS } from '../../protocol/limits.ts'
import { startHash } from './seen.ts'

const MAX_LINE_CHARS = 2000
/** Leaves room for the closing note, so that a page is never cut in the middle. */
const MAX_PAGE_CHARS = MAX_TOOL_OUTPUT_CHARS - 2000

/** Collects the lines from `offset` on, up to `limit` and as far as they fit. */
export class Page {
  readonly lines: string[] = []
  /** Lines offered so far, also those outside the page. */
  total = 0
  full = false
  /** Some line was too long to show whole. */
  clipped = false
  private chars = 0

  constructor(
    readonly offset: number,
    private readonly limit: number,
    private readonly numbered: boolean,
  ) {}

  add(line: string): void {
    if (++this.total < this.offset || this.full) return
    const isLong = line.length > MAX_LINE_CHARS
    const text = isLong ? `${line.slice(0, MAX_LINE_CHARS)}… [line cut]` : line
    const shown = this.numbered ? `${this.total}: ${text}` : text
    this.chars += shown.length + 1
    this.full = this.lines.length === this.limit || this.chars > MAX_PAGE_CHARS
    if (this.full) return
    this.lines.push(shown)
    this.clipped ||= isLong
  }
}

/** Streams a file through `page`. With `whole` it reads to the end, and returns the hash of the content. */
export async function fillPage(
  page: Page,
  path: string,
  whole: boolean,
  signal: AbortSignal,
): Promise<string | undefined> {
  const hash = startHash()
  const decoder = new TextDecoder()
  let unfinished = ''
  for await (const chunk of createReadStream(path, { signal, highWaterMark: 256 * 1024 })) {
    if (whole) hash.update(chunk)
    const lines = (unfinished + decoder.decode(chunk, { stream: true })).split(/\r?\n/)
    // One character too many marks the line as long, and another may be the CR of its end.
    unfinished = (lines.pop() ?? '').slice(0, MAX_LINE_CHARS + 2)
    for (const line of lines) page.add(line)
    if (page.full && !whole) return undefined
  }
  unfinished += decoder.decode()
  if (unfinished) page.add(unfinished)
  return whole ? hash.digest('hex') : undefined
}
