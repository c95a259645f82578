import { createStore } from 'zustand/vanilla'
import { allCommands } from './commands.ts'
import { Outbox } from './outbox.ts'
import type { Tui, UiState } from './tui.ts'
import { followSession } from './watchers.ts'

export function createTui(parts: Omit<Tui, 'ui' | 'outbox'>): Tui {
  const ui = createStore<UiState>(() => ({ sending: [], subagentSteers: [], commands: [] }))
  const tui: Tui = { ...parts, ui, outbox: new Outbox(() => tui) }
  tui.composer.setCommands(allCommands(tui))
  followSession(tui)
  return tui
}
