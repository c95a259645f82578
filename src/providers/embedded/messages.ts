// What Tiller and the engine's process say to each other, one JSON value a line.
import type { AdapterPart } from '../adapter.ts'
import type { Functions, HistoryItem } from './library.ts'

export interface Generation {
  id: number
  history: HistoryItem[]
  functions: Functions
  /** Sampling settings and `maxTokens`, as node-llama-cpp names them. */
  options: Record<string, unknown>
}

export type ToEngine = Generation | { abort: number }

export type FromEngine = { id: number } & (AdapterPart | { type: 'failure'; message: string; overflow: boolean })
