import { basename } from 'node:path'
import { createStore } from 'zustand/vanilla'
import { printable } from '../../common/text.ts'
import { messageOf } from '../../protocol/errors.ts'
import { droppedFiles, type LocalFile, type LocalFiles, mentionOf } from './attachments.ts'
import { bufferOf, insert, type TextBuffer } from './buffer.ts'
import type { Menu } from './completion.ts'
import {
  type Fold,
  type Folded,
  type Folds,
  fileLabel,
  isLarge,
  merge,
  nextNumber,
  pasteLabel,
  withOwnFolds,
} from './folds.ts'
import { UndoStack } from './undo.ts'

export interface ComposerState {
  buffer: TextBuffer
  /** Folds outlive their labels until the draft is sent, since undo or a yank can bring a label back. */
  folds: Folds
  menu?: Menu
  /** Shown under the draft until the next key. */
  notice?: string
}

/** The draft as it stands, with its folds and its undo steps. */
export class Editor {
  readonly store = createStore<ComposerState>(() => ({ buffer: bufferOf(''), folds: {} }))
  private steps = new UndoStack()

  constructor(private readonly files: LocalFiles) {}

  get buffer(): TextBuffer {
    return this.store.getState().buffer
  }

  get folds(): Folds {
    return this.store.getState().folds
  }

  get content(): Folded {
    return withOwnFolds(this.buffer.text, this.folds)
  }

  /** One undo step, or part of one when `run` is that of the change before. */
  change(buffer: TextBuffer, run?: string): void {
    this.steps.record(this.buffer, buffer, run)
    this.store.setState({ buffer: { ...buffer, cut: buffer.cut ?? this.buffer.cut }, notice: undefined })
  }

  travel(direction: 'undo' | 'redo'): void {
    this.store.setState({ buffer: this.steps[direction](this.buffer) })
  }

  /** What was cut stays, so that a draft can be put aside while another message is sent. */
  reset(): void {
    const { cut } = this.buffer
    const { folds } = withOwnFolds(cut ?? '', this.folds)
    this.steps = new UndoStack()
    this.store.setState({ buffer: { ...bufferOf(''), cut }, folds, menu: undefined, notice: undefined })
  }

  /** Takes over the folds of `content`, and returns its text with labels that are free here. */
  adopt(content: Folded): string {
    const { text, folds } = merge(this.folds, content)
    this.store.setState({ folds })
    return printable(text)
  }

  load(content: Folded): void {
    this.change(bufferOf(this.adopt(content)))
  }

  paste(raw: string): void {
    const text = printable(raw)
    // After `!` or `/`, a path is an argument.
    const dropped = /^[!/]/.test(this.buffer.text) ? [] : droppedFiles(text, this.files)
    if (dropped.length > 0) for (const file of dropped) this.attach(file)
    else if (isLarge(text)) this.insertFold(pasteLabel(nextNumber(this.folds), text), { text })
    else this.change(insert(this.buffer, text))
  }

  /** A text file goes in as a mention, so that the model learns its path. */
  attach({ path, name, mime = '' }: LocalFile): void {
    const gap = /\S/.test(this.buffer.text.charAt(this.buffer.cursor - 1)) ? ' ' : ''
    if (mime === 'text/plain') this.change(insert(this.buffer, `${gap}${mentionOf(name)} `))
    else this.insertFold(fileLabel(nextNumber(this.folds), basename(name), mime), { path, name }, ' ')
  }

  report(what: string, error: unknown): void {
    this.store.setState({ notice: `${what}: ${messageOf(error)}` })
  }

  private insertFold(label: string, fold: Fold, after = ''): void {
    this.store.setState({ folds: { ...this.folds, [label]: fold } })
    this.change(insert(this.buffer, label + after))
  }
}
