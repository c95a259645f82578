// The one input handler. A key goes to the first that takes it: an open view, a question, the composer, and last the
// actions here.
import type { ActionIn } from '../../keymaps/bindings.ts'
import type { Keymap } from '../../keymaps/keymap.ts'
import type { Input } from '../../keymaps/keys.ts'
import { pickSubagent } from '../../src/store/pickers.ts'
import { disarm } from '../../src/store/questions.ts'
import { canInterrupt, interrupt, withdrawLatest } from '../../src/store/queue-actions.ts'
import { openQueue } from '../../src/store/queue-view.ts'
import { togglePlanMode } from '../../src/store/sessions.ts'
import { submit } from '../../src/store/submit.ts'
import { attempt, say, type Tui, type UiState } from '../../src/store/tui.ts'
import { routeToComposer } from '../composer/route.ts'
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

const GLOBAL: Record<Exclude<ActionIn<'global'>, 'app_exit'>, (tui: Tui) => unknown> = {
  session_interrupt: stop,
  steer_withdraw: withdrawLatest,
  queue_open: (tui) => openQueue(tui, 'dialog'),
  queue_focus: (tui) => openQueue(tui, 'sidebar'),
  mode_toggle: togglePlanMode,
  transcript_expand: (tui) => tui.view.unfold(),
  subagent_open: pickSubagent,
  app_suspend: (tui) => tui.host.suspend(),
}

function route(tui: Tui, keymap: Keymap, input: Input): unknown {
  const press = pressOf(keymap, input)
  const { ui, settings } = tui
  const { overlay, prompt, notice, exitStep } = ui.getState()
  if (exitStep) ui.setState({ exitStep: undefined, ...(exitStep === 'warned' && { notice: undefined }) })
  if (press.global === 'app_suspend') return tui.host.suspend()
  if (!overlay && prompt && pressInQuestion(tui, prompt, press)) return
  disarm(tui)
  if (notice && (overlay || press.global)) ui.setState({ notice: undefined })
  if (overlay) return overlay.type === 'queue' ? pressInQueue(tui, overlay, press) : pressInPicker(tui, overlay, press)
  if (routeToComposer(tui.composer, keymap, input)) return
  if (press.global === 'app_exit') return stepTowardsExit(tui, press, exitStep)
  if (press.global) return GLOBAL[press.global](tui)
  if (press.composer === 'input_submit') return submit(tui)
  if (press.composer === 'input_submit_steer') return submit(tui, settings.delivery)
  return press.composer === 'input_submit_steer_boundary' && submit(tui, 'boundary')
}

export function handleInput(tui: Tui, keymap: Keymap, input: Input): void {
  const { overlay } = tui.ui.getState()
  // Keys that were pressed in quick succession arrive as one run of text.
  if (input.type === 'text' && overlay?.type === 'queue' && !overlay.editing && [...input.text].length > 1) {
    for (const text of input.text) handleInput(tui, keymap, { type: 'text', text })
  } else attempt(tui, () => route(tui, keymap, input))
}
