import { printable } from '../../common/text.ts'
import type { CommandInfo } from '../../protocol/feature.ts'
import type { OpenDocument } from '../../protocol/project.ts'
import { type Draft, draftOf, type LocalFile, type LocalFiles } from './attachments.ts'
import { Autosave } from './autosave.ts'
import { bufferOf, edit, insert, replace } from './buffer.ts'
import { Editor } from './editor.ts'
import { FileSearch } from './file-search.ts'
import { type Folded, join, unfold } from './folds.ts'
import { History } from './history.ts'
import { Menus } from './menus.ts'

export interface ComposerDeps {
  projectDocument: OpenDocument
  files: LocalFiles
  listFiles(): Promise<string[]>
  /** Resolves to the text as the user left it in their own editor. */
  editOutside(text: string): Promise<string>
  clipboardImage(): Promise<LocalFile>
}

/** The message being written. `take` hands it out, and it stays in the saved draft until `sent` or `restore`. */
export class Composer {
  readonly store: Editor['store']
  /** The columns that the draft wraps at, which the up and down keys follow. */
  width = Number.POSITIVE_INFINITY

  private readonly editor: Editor
  private readonly history: History
  private readonly menus: Menus
  private readonly autosave: Autosave
  private readonly unsent = new Map<Draft, Folded>()

  constructor(private readonly deps: ComposerDeps) {
    this.editor = new Editor(deps.files)
    this.store = this.editor.store
    this.history = new History(deps.projectDocument)
    this.menus = new Menus(this.editor, new FileSearch(deps.listFiles), this.history)
    this.autosave = new Autosave(deps.projectDocument, this.editor, this.history, () =>
      [...this.unsent.values(), this.history.setAside ?? this.editor.content].reduce(join),
    )
    this.autosave.load(
      (content) => this.prepend(content),
      () => this.menus.refresh(),
    )
  }

  /** A search of the history counts as typing. */
  isEmpty(): boolean {
    return this.editor.buffer.text === '' && this.menus.menu?.kind !== 'history'
  }

  hasMenu(): boolean {
    return this.menus.menu !== undefined
  }

  setCommands(commands: CommandInfo[]): void {
    this.menus.commands = commands
    this.menus.refresh()
  }

  type(text: string): void {
    const { menu } = this.menus
    if (menu?.kind === 'history') this.menus.searchHistory(menu.query + printable(text))
    else this.editing(() => this.editor.change(insert(this.editor.buffer, text), /\s/.test(text) ? undefined : 'word'))
  }

  paste(text: string): void {
    if (this.menus.menu?.kind === 'history') this.type(text.replace(/\s+/g, ' '))
    else this.editing(() => this.editor.paste(text))
  }

  /** Runs a `composer` action of the keymap, or a `list` one in a menu. False when the caller is to send the draft. */
  act(action: string): boolean {
    const { editor, menus } = this
    if (menus.act(action)) return true
    const { buffer } = editor
    const { text, cursor } = buffer
    if (action === 'input_submit' && text[cursor - 1] === '\\') editor.change(replace(buffer, cursor - 1, cursor, '\n'))
    else if (action.startsWith('input_submit') || action.startsWith('list_')) return false
    else if (action === 'input_undo') this.editing(() => editor.travel('undo'))
    else if (action === 'input_redo') this.editing(() => editor.travel('redo'))
    else if (action === 'input_complete') menus.follow()
    else if (action === 'history_search') menus.searchHistory('')
    else if (action === 'editor_open') void this.editOutside()
    else if (action === 'input_paste_image') void this.pasteImage()
    else this.applyEdit(action)
    return true
  }

  /** Empties the composer for the next keys. `undefined` when the draft is blank, or cannot be sent and says why. */
  take(): Draft | undefined {
    const { content } = this.editor
    try {
      const draft = draftOf(content, this.deps.files)
      this.clear()
      if (!draft.text.trim()) return undefined
      this.unsent.set(draft, content)
      return draft
    } catch (error) {
      this.editor.report('Not sent', error)
      return undefined
    }
  }

  /** The runtime has stored a draft from `take`. */
  sent(draft: Draft): void {
    this.unsent.delete(draft)
    this.autosave.noteSent()
  }

  /** Puts a draft from `take`, or any other text, back in front of what has been typed since. */
  restore(draft: Draft): void {
    this.prepend(this.unsent.get(draft) ?? { text: draft.text, folds: {} })
    this.unsent.delete(draft)
  }

  /** Moves the draft into the history. */
  clear(): void {
    this.leaveHistory()
    this.history.add(this.editor.content)
    this.menus.close()
    this.editor.reset()
  }

  /** Resolves once the draft and the history are on disk. */
  flush(): Promise<void> {
    return this.autosave.flush()
  }

  private applyEdit(action: string): void {
    const { editor } = this
    const next = edit(editor.buffer, action, { width: this.width, atoms: Object.keys(editor.folds) })
    if (next.text !== editor.buffer.text) {
      this.editing(() => editor.change(next, action === 'input_backspace' ? action : undefined))
      return
    }
    this.menus.close()
    if (next !== editor.buffer) editor.change(next)
    else if (action === 'input_up' || action === 'input_down') {
      const entry = this.history.browse(action === 'input_up' ? 1 : -1, editor.content)
      if (entry) editor.load(entry)
    }
  }

  private editing(change: () => void): void {
    this.leaveHistory()
    change()
    this.menus.follow()
  }

  /** A recalled message has become the draft, so the draft that it displaced is kept in the history. */
  private leaveHistory(): void {
    const displaced = this.history.stopBrowsing()
    if (displaced) this.history.add(displaced)
  }

  private prepend(content: Folded): void {
    this.leaveHistory()
    this.menus.close()
    const { text, cursor } = this.editor.buffer
    const front = this.editor.adopt(content) + (text ? '\n' : '')
    this.editor.change({ text: front + text, cursor: front.length + cursor })
  }

  private async editOutside(): Promise<void> {
    const before = unfold(this.editor.content)
    try {
      const after = printable(await this.deps.editOutside(before))
      if (after !== before) this.editing(() => this.editor.change(bufferOf(after)))
    } catch (error) {
      this.editor.report('The draft is unchanged', error)
    }
  }

  private async pasteImage(): Promise<void> {
    try {
      const image = await this.deps.clipboardImage()
      this.editing(() => this.editor.attach(image))
    } catch (error) {
      this.editor.report('Nothing attached', error)
    }
  }
}

export const createComposer = (deps: ComposerDeps): Composer => new Composer(deps)
