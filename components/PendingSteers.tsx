import type { ReactNode } from 'react'
import { oneLine } from '../src/common/text.ts'
import { pendingSteers, steerWaitsFor } from '../src/session/rows.ts'
import { useSession, useTui, useUi } from './parts/context.ts'
import { hintLines, spread } from './parts/lines.ts'
import { Rows } from './parts/Rows.tsx'
import { paint } from './theme.ts'

const MAX_LISTED = 3

/** Messages on their way: steers that the model has not read yet, and drafts that the runtime has yet to store. */
export function PendingSteers({ width }: { width: number }): ReactNode {
  const { keymap } = useTui()
  const { state, live } = useSession()
  const subagentSteers = useUi((ui) => ui.subagentSteers)
  const sending = useUi((ui) => ui.sending)
  const pending = [
    ...pendingSteers(state).map((steer) => ({ text: steer.text, waitsFor: steerWaitsFor(state, live, steer) })),
    ...subagentSteers.map(({ text, subagent }) => ({ text, waitsFor: `"${oneLine(subagent.title, 24)}"` })),
  ]
  const all = [
    ...pending.map(({ text, waitsFor }) => ({ mark: '↳', text, status: `pending · waits for ${waitsFor}` })),
    ...sending.map(({ line, delivery }) => ({ mark: delivery ? '↳' : '>', text: line.text, status: 'sending' })),
  ]
  const earlier = all.length - MAX_LISTED
  const lines = all
    .slice(-MAX_LISTED)
    .map(({ mark, text, status }) => spread(`${paint.steer(mark)} ${oneLine(text, width)}`, paint.steer(status), width))
  const [footer] = hintLines(
    [earlier > 0 && [`+${earlier}`, 'earlier'], pending.length > 0 && [keymap.label('steer_withdraw'), 'take back']],
    width - 2,
  )
  return <Rows lines={footer ? [...lines, `  ${footer}`] : lines} />
}
