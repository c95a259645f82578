import { oneLine } from '../../common/text.ts'
import type { CommandInfo } from '../../protocol/feature.ts'
import { bufferOf, edit, replace } from './buffer.ts'
import { commandItems, fileItem, type Menu, tokenAt } from './completion.ts'
import type { Editor } from './editor.ts'
import type { FileSearch } from './file-search.ts'
import type { Folded } from './folds.ts'
import type { History } from './history.ts'

const MAX_HISTORY_ITEMS = 100
const STEPS: Record<string, number> = { list_up: -1, list_down: 1, list_page_up: -8, list_page_down: 8 }

/** The menu under the draft: commands, files, or a search of the history. */
export class Menus {
  commands: CommandInfo[] = []
  /** The query of the file search whose answer is still wanted. */
  private awaited: string | undefined
  /** The query at which tab was pressed before its answer had come. */
  private completeAt: string | undefined

  constructor(
    private readonly editor: Editor,
    private readonly files: FileSearch,
    private readonly history: History,
  ) {}

  get menu(): Menu | undefined {
    return this.editor.store.getState().menu
  }

  close(): void {
    this.awaited = undefined
    this.completeAt = undefined
    if (this.menu) this.editor.store.setState({ menu: undefined })
  }

  /** Opens, updates or closes the menu to suit the word before the cursor. */
  follow(): void {
    const token = tokenAt(this.editor.buffer)
    if (token?.kind === 'file') {
      void this.findFiles(token.query)
      return
    }
    this.awaited = undefined
    if (token) this.show('command', token.query, commandItems(this.commands, token.query))
    else this.close()
  }

  /** For when the commands or the history arrive after the menu has opened. */
  refresh(): void {
    if (this.menu?.kind === 'history') this.searchHistory(this.menu.query)
    else if (this.menu?.kind === 'command') this.follow()
  }

  searchHistory(query: string): void {
    this.awaited = undefined
    const found = this.history.search(query).slice(0, MAX_HISTORY_ITEMS)
    const items = found.map((content) => ({ label: oneLine(content.text, 200), content }))
    this.show('history', query, items)
  }

  /** False when the action is left to the draft. So it is with an enter that should go on to send it. */
  act(action: string): boolean {
    const { menu } = this
    if (action === 'input_complete' && this.awaited !== undefined && this.awaited !== menu?.query) {
      this.completeAt = this.awaited
      return true
    }
    if (!menu) return false
    const step = action === 'history_search' && menu.kind === 'history' ? 1 : STEPS[action]
    if (step) this.move(menu, step)
    else if (action === 'list_close') this.close()
    else if (action === 'list_accept' || action === 'input_complete') return this.accept(menu, action === 'list_accept')
    else if (menu.kind !== 'history') return false
    else if (action.startsWith('input_submit')) return this.accept(menu, true)
    else this.searchHistory(edit(bufferOf(menu.query), action).text)
    return true
  }

  private move(menu: Menu, step: number): void {
    const count = Math.max(1, menu.items.length)
    const wraps = Math.abs(step) === 1
    const index = wraps ? (menu.index + step + count) % count : Math.min(count - 1, Math.max(0, menu.index + step))
    this.editor.store.setState({ menu: { ...menu, index } })
  }

  private accept({ kind, query, items, index }: Menu, byEnter: boolean): boolean {
    const { editor } = this
    const item = items[index]
    const token = tokenAt(editor.buffer)
    this.close()
    if (kind === 'history') {
      if (item) this.recall(item.content)
      return true
    }
    if (!item || !token) return false
    const { text, cursor } = editor.buffer
    const end = cursor + text.slice(cursor).search(/\s|$/)
    const isTypedOut = item.content.text === text.slice(token.start, end)
    // Enter never picks from a list that was made for fewer letters than are there now.
    if (byEnter && (isTypedOut || token.query !== query)) return false
    const runs = byEnter && kind === 'command' && !item.needsMore
    const after = text[end] === ' ' ? end + 1 : end
    editor.change(replace(editor.buffer, token.start, runs ? end : after, item.content.text + (runs ? '' : ' ')))
    return !runs
  }

  /** The draft that the message replaces goes into the history. */
  private recall(message: Folded): void {
    this.history.leave()
    this.history.add(this.editor.content)
    this.editor.load(message)
  }

  private async findFiles(query: string): Promise<void> {
    if (query === this.awaited) return
    const isNew = this.awaited === undefined
    if (isNew) {
      this.close()
      void this.files.refresh()
    }
    this.awaited = query
    this.completeAt = undefined
    try {
      const paths = await this.files.search(query)
      if (!paths || query !== this.awaited) return
      this.show('file', query, paths.map(fileItem))
      if (this.menu && query === this.completeAt) this.accept(this.menu, false)
    } catch (error) {
      this.editor.report('Cannot list the files', error)
    }
  }

  private show(kind: Menu['kind'], query: string, items: Menu['items']): void {
    const isShown = items.length > 0 || kind === 'history'
    this.editor.store.setState({ menu: isShown ? { kind, query, items, index: 0 } : undefined })
  }
}
