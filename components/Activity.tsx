import { type ReactNode, useEffect, useReducer } from 'react'
import { useStore } from 'zustand'
import { oneLine } from '../src/common/text.ts'
import type { Activity as ActivityState } from '../src/protocol/live.ts'
import { elapsed } from '../src/store/durations.ts'
import { useSession, useTui, useUi } from './parts/context.ts'
import { atMost, spread, wrapped } from './parts/lines.ts'
import { Rows } from './parts/Rows.tsx'
import { truncate } from './text/wrap.ts'
import { paint } from './theme.ts'

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'
const SPINNER_STEP_MS = 150
const MAX_LISTED = 3

const PHASES = {
  preparing: 'Working',
  connecting: 'Waiting for the model',
  streaming: 'Responding',
  tools: 'Working',
  compacting: 'Summarizing the conversation',
  command: 'Running the command',
}

/** Mounted only during a turn, so that no timer runs while idle. */
function Spinner({ activity, since, width }: { activity: ActivityState; since: number; width: number }): ReactNode {
  // Streamed text turns it too, and puts off its timer, so that a reply costs no frames beyond its own.
  useStore(useTui().view, ({ streaming }) => streaming)
  const [, turn] = useReducer((turns: number) => turns + 1, 0)
  useEffect(() => {
    const timer = setTimeout(turn, SPINNER_STEP_MS)
    return () => clearTimeout(timer)
  })
  const spinner = SPINNER.charAt(Math.floor(Date.now() / SPINNER_STEP_MS) % SPINNER.length)
  if (activity.type !== 'retry') {
    const phase = activity.type === 'busy' ? PHASES[activity.phase] : PHASES.preparing
    return (
      <Rows
        lines={[
          truncate(`${paint.accent(spinner)} ${phase}${paint.muted(` · ${elapsed(Date.now() - since)}`)}`, width),
        ]}
      />
    )
  }
  const wait = activity.at - Date.now()
  const when = wait > 0 ? `in ${elapsed(wait + 999)}` : 'now'
  const text = `Retrying ${when} (attempt ${activity.attempt}): ${oneLine(activity.reason, 300)}`
  const lines = atMost(wrapped(text, width - 2), 2, width - 2)
  return <Rows lines={lines.map((line, at) => paint.warning(`${at === 0 ? spinner : ' '} ${line}`))} />
}

/** What the turn is doing, and what runs beside it. */
export function Activity({ width }: { width: number }): ReactNode {
  const { keymap } = useTui()
  const { state, live } = useSession()
  const covered = useUi((ui) => ui.overlay !== undefined)
  const steerKey = keymap.label('subagent_open') ?? '/subagents'
  const work = [
    ...live.children.map(({ title }) => ({ what: 'subagent', title, hint: `${steerKey} steers` })),
    ...live.jobs
      .filter(({ kind }) => kind !== 'subagent')
      .map(({ id, title }) => ({ what: `background ${id}`, title, hint: '/jobs' })),
  ]
  const shown = work.length > MAX_LISTED ? work.slice(0, MAX_LISTED - 1) : work
  const lines = shown.map(({ what, title, hint }) =>
    spread(`${paint.accent('◆')} ${paint.muted(what)} ${oneLine(title, 200)}`, paint.muted(hint), Math.min(width, 100)),
  )
  if (shown.length < work.length) lines.push(truncate(paint.muted(`  and ${work.length - shown.length} more`), width))
  if (covered && live.questions.length > 0)
    lines.unshift(truncate(`${paint.warning('?')} A question waits behind this view`, width))
  return (
    <>
      {state.turn && live.questions.length === 0 && (
        <Spinner activity={live.activity} since={state.turn.startedAt} width={width} />
      )}
      <Rows lines={lines} />
    </>
  )
}
