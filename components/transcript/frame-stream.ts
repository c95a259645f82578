import stringWidth from 'string-width'

const ESC = '\x1b'
const FRAME_START = `${ESC}[?2026h`
const FRAME_END = `${ESC}[?2026l`
/** How Ink ends a frame when it shows the cursor: up so many rows, and along to its column. */
const CURSOR_PLACEMENT = new RegExp(`${ESC}\\[(\\d+)A${ESC}\\[(\\d+)G${ESC}\\[\\?25h$`)

const HOME = `${ESC}[1;1H`
/** How Ink erases a frame from its top. */
const INK_ERASE = new RegExp(`(${ESC}\\[1G|${ESC}\\[1;1H)${ESC}\\[J`)
/** From the second column: tmux takes an erase from the screen's corner for `clear`, and keeps it all in scrollback. */
const ERASE_DOWN = `${ESC}[2K${ESC}[2G${ESC}[J\r`

const move = (rows: number, direction: 'A' | 'B'): string => (rows > 0 ? `${ESC}[${rows}${direction}` : '')

/** The rows that wrapping has added to a frame: above the cursor's row, in it before the cursor, and below it. */
interface Gains {
  above: number
  before: number
  below: number
}

/**
 * After the terminal has wrapped the frame, this puts the cursor as far below its top as Ink believes it to be.
 * `rowsUp` was its way to the frame's end.
 */
function realignment({ above, before, below }: Gains, rowsUp: number): string {
  const { TERM, TERM_PROGRAM, XTERM_VERSION } = process.env
  // These cut their rows and do not wrap them.
  if (XTERM_VERSION || TERM === 'linux') return ''
  // Most terminals keep the cursor on its character, but xterm.js cuts its row, and moves it down by the rows gained
  // below it too.
  if (TERM_PROGRAM === 'vscode') return move(above + below, 'A')
  if (TERM_PROGRAM || TERM !== 'xterm-256color') return move(above + before, 'A')
  // It could be either kind. Once the screen has filled, its last row stops both at the frame's end.
  return move(rowsUp + below, 'B') + move(rowsUp + below + above, 'A')
}

/** Drops the rows that would scroll off the top, where nothing can erase them. */
function lastRows(frame: string, rows: number): string {
  const lines = frame.split('\n')
  if (lines.length <= rows) return frame
  return (frame.startsWith(HOME) ? HOME + ERASE_DOWN : '') + lines.slice(-rows).join('\n')
}

/**
 * The stream to give Ink. Ink erases a frame by counting its rows, but a terminal that gets narrower wraps them, which
 * would leave pieces of the composer in scrollback. This keeps the count true, and sends each frame in one write.
 */
export function frameStream(stdout: NodeJS.WriteStream): NodeJS.WriteStream {
  let pieces: string[] | undefined
  let frame = ''
  let rowsUp = 0
  let cursorColumn = 0
  /** Ink answers a resize at once, with the frame that was laid out for the size before. */
  let isResizing = false

  function flush(batch: string[]): void {
    // Settled output comes before the live area, in a piece of its own.
    const live = batch.findLastIndex((piece) => piece.includes('\n'))
    frame = batch[live] ?? frame
    if (isResizing) frame = lastRows(frame, stdout.rows)
    const [, up = 0, column = 1] = CURSOR_PLACEMENT.exec(batch.at(-1)?.slice(-30) ?? '') ?? []
    rowsUp = Number(up)
    cursorColumn = Number(column) - 1
    // A frame that was laid out before a resize is cut at the edge, so that it takes no more rows than Ink counts.
    if (live >= 0) batch[live] = `${ESC}[?7l${frame}${ESC}[?7h`
    stdout.write(FRAME_START + batch.join('') + FRAME_END)
  }

  function write(written: string, done?: () => void): boolean {
    const text = written.replace(INK_ERASE, `$1${ERASE_DOWN}`)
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
    isResizing = true
    queueMicrotask(() => {
      isResizing = false
    })
    const previous = columns
    columns = stdout.columns
    if (columns >= previous || !frame) return
    const gains = frame.split('\n').map((row) => Math.floor((Math.min(stringWidth(row), previous) - 1) / columns))
    const gained = (from: number, to?: number): number =>
      gains.slice(from, to).reduce((sum, gain) => sum + Math.max(gain, 0), 0)
    const cursorRow = gains.length - 1 - rowsUp
    const around = {
      above: gained(0, cursorRow),
      before: Math.floor(cursorColumn / columns),
      below: gained(cursorRow + 1),
    }
    stdout.write(realignment(around, rowsUp) + ERASE_DOWN)
    frame = ''
  })

  return new Proxy(stdout, {
    get(target, name) {
      const value: unknown = name === 'write' ? write : Reflect.get(target, name)
      return typeof value === 'function' ? value.bind(target) : value
    },
  })
}
