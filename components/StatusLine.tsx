import type { ReactNode } from 'react'
import stringWidth from 'string-width'
import { useStore } from 'zustand'
import { oneLine } from '../src/common/text.ts'
import type { ModelInfo } from '../src/protocol/model.ts'
import type { SessionState } from '../src/protocol/state.ts'
import { useSession, useTui, useUi } from './parts/context.ts'
import { type Hint, hintLines, spread } from './parts/lines.ts'
import { Rows } from './parts/Rows.tsx'
import { truncate } from './text/wrap.ts'
import { paint } from './theme.ts'

const NEARLY_FULL = 80

function contextUse(tokens: number, window: number | undefined): string {
  if (!window) return paint.muted(`${tokens < 1000 ? tokens : `${Math.round(tokens / 1000)}k`} context`)
  const percent = Math.round((tokens / window) * 100)
  return (percent >= NEARLY_FULL ? paint.warning : paint.muted)(`${percent}% context`)
}

const dollars = (cost: number): string => (cost > 0 && cost < 0.005 ? '<$0.01' : `$${cost.toFixed(2)}`)

function facts({ selection, usage }: Readonly<SessionState>, model: ModelInfo | undefined, effort?: string): string[] {
  const variant = selection.variant ?? (effort && model?.variants.includes(effort) ? effort : undefined)
  return [
    model && paint.muted(oneLine(variant ? `${model.id} ${variant}` : model.id, 40)),
    usage.context !== undefined && contextUse(usage.context, model?.limit.context),
    usage.cost !== undefined && paint.muted(dollars(usage.cost)),
  ].filter((fact) => typeof fact === 'string')
}

export function StatusLine({ width }: { width: number }): ReactNode {
  const { keymap, view, settings } = useTui()
  const { state } = useSession()
  const connected = useStore(view, (current) => current.connected)
  const model = useUi((ui) => ui.model)
  const subagent = useUi((ui) => ui.subagent)
  const covered = useUi((ui) => ui.overlay !== undefined || ui.prompt !== undefined)
  const planning = state.selection.mode === 'plan'

  const busy: Hint[] = [
    [keymap.label('input_submit'), 'queue'],
    [keymap.label('input_submit_steer') ?? '/steer', 'steer'],
    [keymap.label('session_interrupt'), 'stop'],
    [keymap.label('input_submit_steer_boundary'), 'steer after this step'],
  ]
  const idle: Hint[] = [
    [keymap.label('input_submit'), 'send'],
    [keymap.label('mode_toggle'), planning ? 'build' : 'plan'],
    ['/help', 'keys'],
    [keymap.label('input_newline'), 'new line'],
  ]
  const toSubagent: Hint[] = [
    [keymap.label('input_submit'), 'steer the subagent'],
    [keymap.label('session_interrupt'), 'back'],
  ]
  const separator = paint.muted(' · ')
  const known = facts(state, model, settings.variant)
  // On a narrow screen the model's name goes first, since it changes least.
  const fitting = stringWidth(known.join(separator)) > width / 2 && known.length > 1 ? known.slice(1) : known
  const right = [...(planning ? [paint.accent(paint.strong('plan mode'))] : []), ...fitting].join(separator)
  const room = width - stringWidth(right) - 2
  const hints = covered ? [] : subagent ? toSubagent : state.turn ? busy : idle
  const left = connected
    ? (hintLines(hints, room)[0] ?? '')
    : paint.error(truncate('Connection lost · reconnecting', room))
  return <Rows lines={[spread(left, right, width)]} />
}
