// The one input handler. A key goes to the first that takes it: an open view, a question, the composer, and last the
// actions here.
import type { Action } from '../../keymaps/bindings.ts'
import type { Keymap } from '../../keymaps/keymap.ts'
import type { Input } from '../../keymaps/keys.ts'
import { pickSubagent } from '../../src/store/pickers.ts'
import { disarm } from '../../src/store/questions.ts'
import { canInterrupt, interrupt, withdrawLatest } from '../../src/store/queue-actions.ts'
import { openQueue } from '../../src/store/queue-view.ts'
import { togglePlanMode } from '../../src/store/sessions.ts'
import { submit } from '../../src/store/submit.ts'
import { attempt, say, type Tui, type UiState } from '../../src/store/tui.ts'
import { pressInComposer } from './composer-keys.ts'
import { pressInPicker } from './picker-keys.ts'
import { type Press, pressOf } from './press.ts'
import { pressInQuestion } from './question-keys.ts'
import { pressInQueue } from './queue-keys.ts'

function stop(tui: Tui): unknown {
  const { subagent } = tui.ui.getState()
  tui.ui.setState({ subagent: undefined })
  return !subagent && canInterrupt(tui) && interrupt(tui)
}

/** Stops the turn, else clears the draft, else exits on the second press. The end-of-file key needs no second. */
function stepTowardsExit(tui: Tui, { name }: Press, previous: UiState['exitStep']): unknown {
  const { composer, host } = tui
  if (name === 'ctrl+d') return host.exit()
  if (canInterrupt(tui) && !previous) {
    tui.ui.setState({ exitStep: 'stopped' })
    return interrupt(tui)
  }
  if (!composer.isEmpty()) return composer.clear()
  if (previous === 'warned') return host.exit()
  say(tui, `Press ${name} again to exit.`)
  return tui.ui.setState({ exitStep: 'warned' })
}

const ACTIONS: Partial<Record<Action, (tui: Tui) => unknown>> = {
  input_submit: (tui) => submit(tui),
  input_submit_steer: (tui) => submit(tui, tui.settings.delivery),
  input_submit_steer_boundary: (tui) => submit(tui, 'boundary'),
  session_interrupt: stop,
  steer_withdraw: withdrawLatest,
  queue_open: (tui) => openQueue(tui, 'dialog'),
  queue_focus: (tui) => openQueue(tui, 'sidebar'),
  mode_toggle: togglePlanMode,
  transcript_expand: (tui) => tui.view.unfold(),
  subagent_open: pickSubagent,
}

function route(tui: Tui, press: Press): unknown {
  const { ui } = tui
  const { overlay, prompt, notice, exitStep } = ui.getState()
  if (exitStep) ui.setState({ exitStep: undefined, ...(exitStep === 'warned' && { notice: undefined }) })
  if (press.global === 'app_suspend') return tui.host.suspend()
  if (!overlay && prompt && pressInQuestion(tui, prompt, press)) return
  disarm(tui)
  if (notice && (overlay || press.global)) ui.setState({ notice: undefined })
  if (overlay) return overlay.type === 'queue' ? pressInQueue(tui, overlay, press) : pressInPicker(tui, overlay, press)
  if (pressInComposer(tui.composer, press)) return
  if (press.global === 'app_exit') return stepTowardsExit(tui, press, exitStep)
  const action = press.global ?? press.composer
  return action && ACTIONS[action]?.(tui)
}

export function handleInput(tui: Tui, keymap: Keymap, input: Input): void {
  const { overlay } = tui.ui.getState()
  // Keys that were pressed in quick succession arrive as one run of text.
  if (input.type === 'text' && overlay?.type === 'queue' && !overlay.editing && [...input.text].length > 1) {
    for (const text of input.text) handleInput(tui, keymap, { type: 'text', text })
  } else attempt(tui, () => route(tui, pressOf(keymap, input)))
}
