import stringWidth from 'string-width'

const ESC = '\x1b'
const FRAME_START = `${ESC}[?2026h`
const FRAME_END = `${ESC}[?2026l`
/** How Ink ends a frame when it shows the cursor: up so many rows, and along to its column. */
const CURSOR_PLACEMENT = new RegExp(`${ESC}\\[(\\d+)A${ESC}\\[\\d+G${ESC}\\[\\?25h$`)

/** These cut their rows when they get narrower; all other terminals in common use wrap them. */
const rewraps = (): boolean => !process.env.XTERM_VERSION && process.env.TERM !== 'linux'

/**
 * The stream to give Ink. Ink erases a frame by counting its rows, but a terminal that gets narrower wraps them, which
 * would leave pieces of the composer in scrollback. This keeps the count true, and sends each frame in one write.
 */
export function frameStream(stdout: NodeJS.WriteStream): NodeJS.WriteStream {
  let pieces: string[] | undefined
  let frame = ''
  let rowsUp = 0

  function flush(batch: string[]): void {
    // Settled output comes before the live area, in a piece of its own.
    const live = batch.findLastIndex((piece) => piece.includes('\n'))
    frame = batch[live] ?? frame
    rowsUp = Number(CURSOR_PLACEMENT.exec(batch.at(-1)?.slice(-30) ?? '')?.[1] ?? 0)
    // A frame that was laid out before a resize is cut at the edge, so that it takes no more rows than Ink counts.
    if (live >= 0) batch[live] = `${ESC}[?7l${frame}${ESC}[?7h`
    stdout.write(FRAME_START + batch.join('') + FRAME_END)
  }

  function write(text: string, done?: () => void): boolean {
    if (text === FRAME_START) pieces = []
    else if (!pieces) return stdout.write(text, done)
    else if (text !== FRAME_END) pieces.push(text)
    else {
      const batch = pieces
      pieces = undefined
      flush(batch)
    }
    return true
  }

  let columns = stdout.columns
  stdout.prependListener('resize', () => {
    const before = columns
    columns = stdout.columns
    if (columns >= before || !rewraps()) return
    const above = frame.split('\n').slice(0, -1 - rowsUp)
    const widths = above.map((row) => Math.min(stringWidth(row), before))
    const added = widths.reduce((sum, width) => sum + Math.max(Math.ceil(width / columns) - 1, 0), 0)
    if (added > 0) stdout.write(`${ESC}[${added}A\r${ESC}[J`)
    frame = ''
  })

  return new Proxy(stdout, {
    get(target, name) {
      const value: unknown = name === 'write' ? write : Reflect.get(target, name)
      return typeof value === 'function' ? value.bind(target) : value
    },
  })
}
