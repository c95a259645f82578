import { plural } from '../common/text.ts'
import type { Tui } from './tui.ts'

/** How to come back; nothing for a session that was never used, and so never stored. */
export function farewell({ view }: Tui, command: string): string | undefined {
  const { info, inputs, messages, queue } = view.getState().state
  if (inputs.size === 0 && messages.length === 0) return undefined
  const kept = queue.length > 0 ? `The queue keeps ${plural(queue.length, 'row')}. ` : ''
  return `${kept}To resume:\n${command} --session ${info.id}`
}
