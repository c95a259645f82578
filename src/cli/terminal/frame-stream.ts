import { EventEmitter } from 'node:events'
import { realignment, type Shown } from './realignment.ts'

const ESC = '\x1b'
const FRAME_START = `${ESC}[?2026h`
const FRAME_END = `${ESC}[?2026l`
/** How Ink ends a frame when it shows the cursor: up so many rows, and along to its column. */
const CURSOR_PLACEMENT = new RegExp(`${ESC}\\[(\\d+)A${ESC}\\[(\\d+)G${ESC}\\[\\?25h$`)

const HOME = `${ESC}[1;1H`
/** How Ink erases a frame from its top. */
const INK_ERASE = new RegExp(`(${ESC}\\[1G|${ESC}\\[1;1H)${ESC}\\[J`)
const ERASE_ROW = `${ESC}[2K`
/** From the second column: tmux takes an erase from the screen's corner for `clear`, and keeps it all in scrollback. */
const ERASE_DOWN = `${ERASE_ROW}${ESC}[2G${ESC}[J\r`

/** How long a new size has to last. tmux wraps at once, but tells of it only four times a second. */
const STEADY_MS = process.env.TMUX ? 300 : 100

/** Drops the rows that would scroll off the top, where nothing can erase them. */
function lastRows(frame: string, rows: number): string {
  const lines = frame.split('\n')
  if (lines.length <= rows) return frame
  return (frame.startsWith(HOME) ? HOME + ERASE_DOWN : '') + lines.slice(-rows).join('\n')
}

/**
 * The stream to give Ink. Ink erases a frame by counting its rows, but a terminal that gets narrower wraps them, which
 * would leave pieces of the composer in scrollback. This keeps the count true, and sends each frame in one write.
 *
 * While a window is dragged, the size that was last reported is already out of date, and a count by it would erase
 * settled rows. So frames are held, and Ink is not told, until the size is steady.
 */
export function frameStream(stdout: NodeJS.WriteStream): NodeJS.WriteStream {
  const size = { columns: stdout.columns, rows: stdout.rows }
  const resizes = new EventEmitter()
  const held: string[][] = []
  let unsteady: NodeJS.Timeout | undefined
  let pieces: string[] | undefined
  let shown: Shown | undefined
  /** Held frames, and Ink's first answer to a resize, were laid out for the size before. */
  let isResizing = false

  function flush(batch: string[]): void {
    // Settled output comes before the live area, in a piece of its own.
    const live = batch.findLastIndex((piece) => piece.includes('\n'))
    const whole = batch[live] ?? shown?.frame ?? ''
    const frame = isResizing ? lastRows(whole, size.rows) : whole
    const [, up = 0, column = 1] = CURSOR_PLACEMENT.exec(batch.at(-1)?.slice(-30) ?? '') ?? []
    shown = frame ? { frame, rowsUp: Number(up), column: Number(column) - 1 } : undefined
    // A frame that was laid out before a resize is cut at the edge, so that it takes no more rows than Ink counts.
    if (live >= 0) batch[live] = `${ESC}[?7l${frame}${ESC}[?7h`
    stdout.write(FRAME_START + batch.join('') + FRAME_END)
  }

  function takeNewSize(): void {
    clearTimeout(unsteady)
    unsteady = undefined
    const { columns, rows } = stdout
    if (shown && columns < size.columns) {
      stdout.write(realignment(shown, size.columns, columns) + ERASE_DOWN)
    }
    Object.assign(size, { columns, rows })
    isResizing = true
    queueMicrotask(() => {
      isResizing = false
    })
    for (const batch of held.splice(0)) flush(batch)
  }

  function resize(): void {
    takeNewSize()
    resizes.emit('resize')
  }

  /** Such a write cannot wait, since Ink may be about to lend the terminal or to end. */
  function writeBetweenFrames(text: string, done?: () => void): boolean {
    if (unsteady) {
      takeNewSize()
      queueMicrotask(() => resizes.emit('resize'))
    }
    if (text.includes(ERASE_ROW)) shown = undefined
    return stdout.write(text, done)
  }

  function write(written: string, done?: () => void): boolean {
    const text = written.replace(INK_ERASE, `$1${ERASE_DOWN}`)
    if (text === FRAME_START) pieces = []
    else if (!pieces) return writeBetweenFrames(text, done)
    else if (text !== FRAME_END) pieces.push(text)
    else {
      const batch = pieces
      pieces = undefined
      if (unsteady) held.push(batch)
      else flush(batch)
    }
    return true
  }

  stdout.on('resize', () => {
    clearTimeout(unsteady)
    if (shown) unsteady = setTimeout(resize, STEADY_MS)
    else resize()
  })

  const sourceOf = (event: string): EventEmitter => (event === 'resize' ? resizes : stdout)
  const own = {
    write,
    on: (event: string, listener: () => void) => sourceOf(event).on(event, listener),
    off: (event: string, listener: () => void) => sourceOf(event).off(event, listener),
  }
  return new Proxy(stdout, {
    get(target, name) {
      const value: unknown = Reflect.get([own, size].find((part) => Object.hasOwn(part, name)) ?? target, name)
      return typeof value === 'function' ? value.bind(target) : value
    },
  })
}
