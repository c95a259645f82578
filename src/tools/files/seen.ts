// What the model has seen of a file is kept in the results of its calls, so it follows resume, undo and fork.
import { createHash, type Hash } from 'node:crypto'
import type { Session } from '../../protocol/session.ts'
import { callsIn } from '../../session/calls.ts'
import { visibleMessages } from '../../session/history.ts'

/** Real path to content hash. */
export type Hashes = Record<string, string>

export const startHash = (): Hash => createHash('sha256')

export const hashOf = (text: string): string => startHash().update(text).digest('hex')

/** The hash of the file as the model last read or wrote it. */
export function lastSeenHash({ state }: Session, real: string): string | undefined {
  for (const message of state.messages.toReversed()) {
    if (message.role !== 'assistant') continue
    for (const { result } of callsIn(message.parts).reverse()) {
      const hash = (result?.record?.hashes as Hashes | undefined)?.[real]
      if (hash) return hash
    }
  }
  return undefined
}

/** Whether this very page is still in the model's context. What a nested call read may never have reached it. */
export function isInContext({ state }: Session, page: string): boolean {
  return visibleMessages(state).some(
    (message) =>
      message.role === 'assistant' &&
      message.parts.some((part) => part.type === 'tool' && !part.result?.outcome && part.result?.record?.page === page),
  )
}
