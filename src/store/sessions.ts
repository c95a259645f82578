import { oneLine } from '../common/text.ts'
import { messageOf } from '../protocol/errors.ts'
import { say, sessionOf, type Tui } from './tui.ts'

export async function showSession(tui: Tui, sessionID: string): Promise<void> {
  await tui.view.open(sessionID)
  tui.ui.setState({ sessionID, subagent: undefined })
}

/** What is typed during the switch waits for it, and so goes to the new session. */
export function switchSession(tui: Tui, sessionID: string): Promise<void> {
  return tui.outbox.inOrder(async () => {
    const previous = await sessionOf(tui)
    if (previous === sessionID) return
    const { title } = tui.view.getState().state.info
    await showSession(tui, sessionID)
    const released = await tui.runtime.send('session.release', { sessionID: previous })
    if (!released) say(tui, `"${oneLine(title, 40)}" goes on working. /resume returns to it.`)
  })
}

export async function refreshModel(tui: Tui): Promise<void> {
  try {
    const model = await tui.runtime.send('model.current', { sessionID: await sessionOf(tui) })
    tui.ui.setState({ model, modelProblem: undefined })
  } catch (error) {
    tui.ui.setState({ model: undefined, modelProblem: messageOf(error) })
  }
}

export function togglePlanMode(tui: Tui): Promise<void> {
  return tui.outbox.inOrder(async () => {
    const sessionID = await sessionOf(tui)
    const mode = tui.view.getState().state.selection.mode === 'plan' ? 'build' : 'plan'
    await tui.runtime.send('session.select', { sessionID, mode })
  })
}
