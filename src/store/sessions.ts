import { oneLine } from '../common/text.ts'
import { codeOf, messageOf, TillerError } from '../protocol/errors.ts'
import type { SessionInfo } from '../protocol/state.ts'
import { say, sessionOf, type Tui } from './tui.ts'

export interface SessionChoice {
  continue?: boolean
  session?: string
  model?: string
  variant?: string
}

export const resumableSessions = async ({ runtime }: Tui): Promise<SessionInfo[]> =>
  (await runtime.send('session.list', {})).filter(({ parentID }) => !parentID)

async function chooseSession(tui: Tui, choice: SessionChoice): Promise<string> {
  if (choice.session) return choice.session
  if (!choice.continue) return (await tui.runtime.send('session.create', { lazy: true })).id
  const [latest] = await resumableSessions(tui)
  if (!latest) throw new TillerError('not_found', 'This project has no session to continue. Start one with `tiller`.')
  return latest.id
}

export async function openFirstSession(tui: Tui, choice: SessionChoice): Promise<void> {
  const sessionID = await chooseSession(tui, choice)
  const { model, variant } = choice
  await tui.view.open(sessionID)
  // A flag on the command line goes over what a resumed session had chosen.
  if (model || variant) await tui.runtime.send('session.select', { sessionID, model, variant })
  tui.ui.setState({ sessionID })
}

/** What is typed during the switch waits for it, and so goes to the new session. */
export function switchSession(tui: Tui, sessionID: string): Promise<void> {
  return tui.outbox.inOrder(async () => {
    const previous = await sessionOf(tui)
    if (previous === sessionID) return
    const { title } = tui.view.getState().state.info
    await tui.view.open(sessionID)
    tui.ui.setState({ sessionID, subagent: undefined })
    const released = await tui.runtime.send('session.release', { sessionID: previous })
    if (!released) say(tui, `"${oneLine(title, 40)}" goes on working. /resume returns to it.`)
  })
}

export async function refreshModel(tui: Tui): Promise<void> {
  try {
    const model = await tui.runtime.send('model.current', { sessionID: await sessionOf(tui) })
    tui.ui.setState({ model, modelProblem: undefined })
  } catch (error) {
    tui.ui.setState({ model: undefined, modelProblem: { code: codeOf(error), message: messageOf(error) } })
  }
}

export function togglePlanMode(tui: Tui): Promise<void> {
  return tui.outbox.inOrder(async () => {
    const sessionID = await sessionOf(tui)
    const mode = tui.view.getState().state.selection.mode === 'plan' ? 'build' : 'plan'
    await tui.runtime.send('session.select', { sessionID, mode })
  })
}
