import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { printable } from '../../common/text.ts'

/** Together these stay under the limit of a tool's result. */
const HEAD_BYTES = 10_000
const TAIL_BYTES = 20_000
const MAX_FILE_BYTES = 16 * 1024 * 1024
const PROGRESS_BYTES = 2000

const lastBytes = (earlier: Buffer, later: Buffer, count: number): Buffer =>
  Buffer.concat(later.length >= count ? [later.subarray(-count)] : [earlier.subarray(later.length - count), later])

/** As a terminal would leave it: of a line that a progress bar redraws, only the last state. */
function asShown(text: string): string {
  const lines = text.split('\n').map((line) => line.split('\r').findLast(Boolean) ?? '')
  return printable(lines.join('\n'))
}

/** A command's output. Memory holds both ends of what is unread; once there is more than that, a file holds the rest. */
export class Output {
  /** Bytes in all. */
  size = 0
  private unread = 0
  private head: Buffer = Buffer.alloc(0)
  private tail: Buffer = Buffer.alloc(0)
  private latest: Buffer = Buffer.alloc(0)
  private unsaved: Buffer[] = []
  private file: 'unused' | 'open' | 'failed' = 'unused'
  private readonly decoder = new TextDecoder()

  constructor(private readonly path: string) {}

  add(chunk: Buffer): void {
    this.save(chunk.subarray(0, Math.max(0, MAX_FILE_BYTES - this.size)))
    this.size += chunk.length
    this.unread += chunk.length
    const room = HEAD_BYTES - this.head.length
    if (room > 0) this.head = Buffer.concat([this.head, chunk.subarray(0, room)])
    this.tail = lastBytes(this.tail, chunk.subarray(room), TAIL_BYTES)
    this.latest = lastBytes(this.latest, chunk, PROGRESS_BYTES)
  }

  /** The last lines, whether read or not. */
  recent(): string {
    return asShown(this.latest.toString())
  }

  /** What has come since the last call. */
  read(): string {
    const skipped = this.unread - this.head.length - this.tail.length
    const gap = Buffer.from(skipped > 0 ? `\n[… ${skipped} bytes left out${this.whereabouts()} …]\n` : '')
    const text = this.decoder.decode(Buffer.concat([this.head, gap, this.tail]), { stream: true })
    this.head = this.tail = Buffer.alloc(0)
    this.unread = 0
    return asShown(text)
  }

  private whereabouts(): string {
    if (this.file !== 'open') return ''
    return `; ${this.size > MAX_FILE_BYTES ? 'the first 16 MiB are' : 'the whole output is'} in ${this.path}`
  }

  private save(chunk: Buffer): void {
    if (chunk.length === 0 || this.file === 'failed') return
    this.unsaved.push(chunk)
    if (this.size + chunk.length <= HEAD_BYTES + TAIL_BYTES) return
    try {
      if (this.file === 'unused') {
        mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 })
        writeFileSync(this.path, '', { mode: 0o600 })
      }
      appendFileSync(this.path, Buffer.concat(this.unsaved))
      this.file = 'open'
    } catch {
      // A full disk costs the middle of the output, and not the command.
      this.file = 'failed'
    }
    this.unsaved = []
  }
}
