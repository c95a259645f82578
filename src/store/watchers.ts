import { oneLine } from '../common/text.ts'
import { rowsInLine } from '../session/rows.ts'
import { showQuestion } from './questions.ts'
import { unsavedEdit } from './queue-view.ts'
import { refreshModel, switchSession } from './sessions.ts'
import { attempt, closeOverlay, say, type Tui } from './tui.ts'

/** Keeps the screen's own state in step with the session's. */
export function followSession(tui: Tui): void {
  const { view, ui, host } = tui
  let before = glance(tui)
  view.subscribe(({ state, live, revision }, previous) => {
    if (revision === previous.revision && live === previous.live) return
    const [was, now] = [before, glance(tui)]
    before = now
    // A key may have been stored from another terminal since the problem was found.
    const mayBeMended = ui.getState().modelProblem && now.working !== was.working
    if (now.sessionID !== was.sessionID || now.model !== was.model || mayBeMended) void refreshModel(tui)
    if (now.question !== was.question) {
      const [question] = live.questions
      showQuestion(tui, question)
      if (question) host.notify(oneLine(question.type === 'choice' ? question.question : question.title, 100))
    }
    if (was.working && !now.working && now.sessionID === was.sessionID) {
      const { outcome, inputID = '' } = state.lastTurn ?? {}
      const quiet = outcome === 'cancelled' || (state.inputs.get(inputID)?.deliveries ?? 0) === 0
      if (outcome === 'failed') host.notify('The turn failed')
      else if (!quiet) host.notify(`Done: ${oneLine(state.info.title, 100)}`)
    }
    const { subagent, overlay } = ui.getState()
    const inSidebar = overlay?.type === 'queue' && overlay.place === 'sidebar' && !overlay.editing
    if (inSidebar && state.queue.length === 0) closeOverlay(tui)
    if (subagent && !live.children.some(({ sessionID }) => sessionID === subagent.sessionID)) {
      // A draft that was meant for it stays addressed to it, so that the next Enter cannot send it elsewhere unawares.
      if (tui.composer.isEmpty()) ui.setState({ subagent: undefined })
    }
  })
  view.listen((event) => {
    if (event.type === 'switched') attempt(tui, () => switchSession(tui, event.to))
    if (event.type === 'connection' && event.connected) say(tui, 'Connected again.')
    if (event.type === 'output') tui.composer.receive(event.result.draft ?? '', event.result.files)
  })
}

/** A row's edit, or an answer to a question, comes back as the draft if the process ends before it is stored. */
export function saveFieldsWithDraft({ ui, composer }: Tui): void {
  ui.subscribe(({ overlay, prompt }) => {
    const edit = overlay?.type === 'queue' ? unsavedEdit(overlay) : undefined
    composer.saveAlong([edit, prompt?.field?.text].filter(Boolean).join('\n'))
  })
}

interface Glance {
  sessionID: string
  model?: string
  question?: string
  working: boolean
}

/** The state is changed in place, so what is to be compared has to be copied out. */
function glance({ view }: Tui): Glance {
  const { state, live } = view.getState()
  return {
    sessionID: state.info.id,
    model: state.selection.model,
    question: live.questions[0]?.id,
    working: state.turn !== undefined || rowsInLine(state, Date.now()).length > 0,
  }
}
