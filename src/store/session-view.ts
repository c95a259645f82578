import { createStore, type StoreApi } from 'zustand/vanilla'
import type { CommandResult } from '../protocol/feature.ts'
import type { Live } from '../protocol/live.ts'
import type { Delta, Runtime, SessionEvent } from '../protocol/runtime.ts'
import type { SessionState } from '../protocol/state.ts'
import { callsIn } from '../session/calls.ts'
import { emptyState, fold, reduce } from '../session/reducer.ts'

/** Streamed text and progress reach the screen at most this often, which leaves the time between for keys. */
const BATCH_MS = 80
const IDLE: Live = { activity: { type: 'idle' }, questions: [], jobs: [], children: [], editing: [] }

/** Something for the transcript that is no part of the session. */
export type Printout = { type: 'text'; text: string; format: CommandResult['format'] } | { type: 'unfold' }

export interface ViewState {
  /** Changed in place: select `revision` to hear of it. Its `info.id` is empty until a session is open. */
  state: SessionState
  revision: number
  live: Live
  /** The text so far of each part that is streaming in. */
  streaming: Delta[]
  /** The latest output of each running call, by part id. */
  progress: Record<string, string>
  connected: boolean
  /** `after` counts the messages that the session had by then. */
  printouts: (Printout & { after: number })[]
}

export interface SessionView extends StoreApi<ViewState> {
  /** Watches this session in place of the last, which stays open if this rejects. */
  open(sessionID: string): Promise<void>
  close(): void
  /** Shows text in the transcript. The `output` events of the session are shown without this. */
  print(result: CommandResult): void
  /** Shows in full what the latest turn folded away; each further call goes back a turn. */
  unfold(): void
  /** Hears each event of the open session, once the view has taken it in. */
  listen(listener: (event: SessionEvent) => void): () => void
}

function withDelta(streaming: Delta[], { messageID, partID, kind, text }: Delta): Delta[] {
  const index = streaming.findIndex((part) => part.partID === partID)
  const part = { messageID, partID, kind, text: (streaming[index]?.text ?? '') + text }
  return index < 0 ? [...streaming, part] : streaming.with(index, part)
}

/** One session as a client sees it: the fold of its journal, and what is published but never stored. */
export function createSessionView(runtime: Runtime): SessionView {
  const store = createStore<ViewState>(() => ({
    state: emptyState(),
    revision: 0,
    live: IDLE,
    streaming: [],
    progress: {},
    connected: true,
    printouts: [],
  }))
  const listeners = new Set<(event: SessionEvent) => void>()
  let streaming: Delta[] = []
  let progress: Record<string, string> = {}
  let batch: NodeJS.Timeout | undefined
  let stopWatching: (() => void) | undefined
  let requested = 0
  let shown = 0

  const publish = (changes?: Partial<ViewState>): void => store.setState({ streaming, progress, ...changes })

  function addPrintout(printout: Printout): void {
    const { printouts, state } = store.getState()
    publish({ printouts: [...printouts, { ...printout, after: state.messages.length }] })
  }

  /** The first change after a pause shows at once. */
  function publishSoon(): void {
    if (batch) return
    publish()
    batch = setTimeout(() => {
      batch = undefined
      const published = store.getState()
      if (published.streaming !== streaming || published.progress !== progress) publishSoon()
    }, BATCH_MS).unref()
  }

  function print({ text, format }: CommandResult): void {
    if (text) addPrintout({ type: 'text', text, format })
  }

  function take(event: SessionEvent): void {
    const { state, revision } = store.getState()
    switch (event.type) {
      case 'snapshot':
        streaming = event.streaming
        progress = {}
        publish({ state: fold(event.transactions), revision: revision + 1, live: event.live, connected: true })
        break
      case 'committed': {
        const { messages } = reduce(state, event.transaction)
        const calls = [...messages.values()].flatMap((each) => (each.role === 'assistant' ? callsIn(each.parts) : []))
        for (const { id, result } of calls) if (result) delete progress[id]
        streaming = state.turn ? streaming.filter(({ messageID }) => !messages.has(messageID)) : []
        publish({ revision: revision + 1 })
        break
      }
      case 'delta':
        streaming = withDelta(streaming, event)
        publishSoon()
        break
      case 'progress':
        progress = { ...progress, [event.partID]: event.tail }
        publishSoon()
        break
      case 'discarded':
        streaming = streaming.filter(({ messageID }) => messageID !== event.messageID)
        publish()
        break
      case 'live':
        publish({ live: event.live })
        break
      case 'connection':
        publish({ connected: event.connected })
        break
      case 'output':
        print(event.result)
    }
    for (const listener of listeners) listener(event)
  }

  async function open(sessionID: string): Promise<void> {
    const ticket = ++requested
    const stop = await runtime.watch(sessionID, (event) => {
      if (event.type === 'snapshot' && ticket > shown) shown = ticket
      if (ticket === shown) take(event)
    })
    if (ticket !== shown) return stop()
    stopWatching?.()
    stopWatching = stop
  }

  function close(): void {
    shown = ++requested
    stopWatching?.()
    stopWatching = undefined
  }

  function listen(listener: (event: SessionEvent) => void): () => void {
    listeners.add(listener)
    return () => listeners.delete(listener)
  }

  return { ...store, open, close, print, listen, unfold: () => addPrintout({ type: 'unfold' }) }
}
