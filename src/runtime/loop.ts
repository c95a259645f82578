import { unlessAborted } from '../common/abort.ts'
import { span } from '../common/profiler.ts'
import { compactIfNeeded } from './compaction.ts'
import { settleCalls } from './dispatcher.ts'
import { planStep } from './plan.ts'
import { streamResponse } from './response.ts'
import type { Turn } from './turn.ts'

/** The one loop behind the TUI, headless runs, the server and subagents. */
export async function runTurn(turn: Turn): Promise<void> {
  do {
    await span('session.preflight', () => compactIfNeeded(turn))
    turn.applyPendingSteers()
    const step = await unlessAborted(planStep(turn), turn.cancelled)
    const response = await streamResponse(turn, step)
    if (response) await settleCalls(turn, response, step.tools)
    await askWhetherToGoOn(turn)
  } while (!turn.endIfSettled())
}

async function askWhetherToGoOn(turn: Turn): Promise<void> {
  const { session, cancelled, steered } = turn
  for (const feature of session.environment.features) {
    if (!feature.beforeStop) continue
    if (turn.unfinished || session.state.pending.length > 0) return
    const interrupted = AbortSignal.any([cancelled, steered])
    const note = await unlessAborted(feature.beforeStop(session, interrupted), interrupted).catch((error: unknown) => {
      if (!interrupted.aborted) throw error
    })
    if (!note) continue
    session.note(note)
    turn.unfinished = true
  }
}
