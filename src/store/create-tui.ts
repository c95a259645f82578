import { createStore } from 'zustand/vanilla'
import { allCommands } from './commands.ts'
import { Outbox } from './outbox.ts'
import type { Tui, UiState } from './tui.ts'
import { followSession, saveFieldsWithDraft } from './watchers.ts'

export function createTui(parts: Omit<Tui, 'ui' | 'outbox'>): Tui {
  const ui = createStore<UiState>(() => ({ sending: [], subagentSteers: [], commands: [] }))
  const tui: Tui = { ...parts, ui, outbox: new Outbox(ui, parts.composer) }
  tui.composer.setCommands(allCommands(tui))
  followSession(tui)
  saveFieldsWithDraft(tui)
  return tui
}
