import type { Entry, Transaction } from '../../protocol/journal.ts'
import type { SessionState } from '../../protocol/state.ts'
import { callsIn } from '../../session/calls.ts'
import type { Touched } from '../../session/change.ts'
import { emptyState, reduce } from '../../session/reducer.ts'

type Fields = { type: string } & Record<string, unknown>

function toolOf(
  state: SessionState,
  { messageID, partID }: { messageID: string; partID: string },
): Record<string, unknown> {
  const message = state.messages[state.positions.get(messageID) ?? -1]
  const call = callsIn(message?.role === 'assistant' ? message.parts : []).find(({ id }) => id === partID)
  const durationMs = call?.startedAt && call.endedAt && call.endedAt - call.startedAt
  return { messageID, partID, tool: call?.tool, callID: call?.callID, durationMs }
}

function eventsOf(entry: Entry, state: SessionState): Fields[] {
  switch (entry.type) {
    case 'turn.started':
    case 'permission.asked':
    case 'permission.replied':
      return [entry]
    case 'turn.ended':
      return [{ type: entry.type, outcome: entry.outcome }]
    case 'llm.request': {
      const { trace, ...request } = entry
      return [{ ...request, ...trace }]
    }
    case 'llm.response': {
      const { type, message, latencyMs, timing } = entry
      return [
        {
          type,
          messageID: message.id,
          finishReason: message.finishReason,
          tokens: message.tokens,
          cost: message.cost,
          latencyMs,
          timing,
        },
      ]
    }
    case 'tool.started':
      return [{ type: 'tool.call', ...toolOf(state, entry) }]
    case 'tool.settled': {
      const { outcome = 'completed', text } = entry.result
      return [{ type: 'tool.result', ...toolOf(state, entry), status: outcome, outputBytes: Buffer.byteLength(text) }]
    }
    case 'history.compacted':
      return [{ type: 'compaction', messageID: entry.id, kept: entry.keep.length }]
    default:
      return []
  }
}

const steeringEvents = ({ receipts }: Touched): Fields[] =>
  [...receipts.values()].map(({ status, clientID, generation, messageID, reason }) => ({
    type: `steering.${status}`,
    clientID,
    generation,
    messageID,
    reason,
  }))

/** What happened and when, with sizes and hashes, and none of what was said. */
export function replayExport(
  sessionID: string,
  transactions: Transaction[],
): { version: 1; sessionID: string; events: Fields[] } {
  const state = emptyState()
  const events = transactions.flatMap((transaction) => {
    const touched = reduce(state, transaction)
    const happened = [...transaction.entries.flatMap((entry) => eventsOf(entry, state)), ...steeringEvents(touched)]
    return happened.map((event) => ({ ...event, time: transaction.time }))
  })
  return { version: 1, sessionID, events }
}
