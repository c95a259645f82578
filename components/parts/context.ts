import { createContext, useContext } from 'react'
import { useStore } from 'zustand'
import type { Keymap } from '../../keymaps/keymap.ts'
import type { Live } from '../../src/protocol/live.ts'
import type { SessionState } from '../../src/protocol/state.ts'
import type { Tui, UiState } from '../../src/store/tui.ts'

export type KeyedTui = Tui & { keymap: Keymap }

export const TuiContext = createContext<KeyedTui | undefined>(undefined)

export function useTui(): KeyedTui {
  const tui = useContext(TuiContext)
  if (!tui) throw new Error('A pane was rendered outside <App>.')
  return tui
}

export const useUi = <Value>(select: (ui: UiState) => Value): Value => useStore(useTui().ui, select)

/** Renders again when a transaction or the live state comes in, and not for streamed text. */
export function useSession(): { state: Readonly<SessionState>; live: Live } {
  const { view } = useTui()
  useStore(view, ({ revision }) => revision)
  const live = useStore(view, (current) => current.live)
  return { state: view.getState().state, live }
}
