import stringWidth from 'string-width'

const ESC = '\x1b'
const FRAME_START = `${ESC}[?2026h`
const FRAME_END = `${ESC}[?2026l`
/** How Ink ends a frame when it shows the cursor: up so many rows, and along to its column. */
const CURSOR_PLACEMENT = new RegExp(`${ESC}\\[(\\d+)A${ESC}\\[\\d+G${ESC}\\[\\?25h$`)

const move = (rows: number, direction: 'A' | 'B'): string => (rows > 0 ? `${ESC}[${rows}${direction}` : '')

/**
 * After the terminal has wrapped the frame, this puts the cursor as far below its top as Ink believes it to be.
 * `above` and `below` count the rows gained on either side of the cursor, and `rowsUp` is its way to the frame's end.
 */
function realignment(above: number, below: number, rowsUp: number): string {
  const { TERM, TERM_PROGRAM, XTERM_VERSION } = process.env
  // These cut their rows and do not wrap them.
  if (XTERM_VERSION || TERM === 'linux') return ''
  // Most terminals keep the cursor on its character, but xterm.js moves it down by the rows gained below it too.
  if (TERM_PROGRAM === 'vscode') return move(above + below, 'A')
  if (TERM_PROGRAM || TERM !== 'xterm-256color') return move(above, 'A')
  // It could be either kind. Once the screen has filled, its last row stops both at the frame's end.
  return move(rowsUp + below, 'B') + move(rowsUp + below + above, 'A')
}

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
    if (columns >= before || !frame) return
    const gains = frame.split('\n').map((row) => Math.floor((Math.min(stringWidth(row), before) - 1) / columns))
    const gained = (from: number, to?: number): number =>
      gains.slice(from, to).reduce((sum, gain) => sum + Math.max(gain, 0), 0)
    const cursorRow = gains.length - 1 - rowsUp
    stdout.write(`${realignment(gained(0, cursorRow), gained(cursorRow + 1), rowsUp)}\r${ESC}[J`)
    frame = ''
  })

  return new Proxy(stdout, {
    get(target, name) {
      const value: unknown = name === 'write' ? write : Reflect.get(target, name)
      return typeof value === 'function' ? value.bind(target) : value
    },
  })
}
