import { stripVTControlCharacters as bare } from 'node:util'
import { Printer } from '../../../components/transcript/printer.ts'
import { createSessionView } from '../../../src/store/session-view.ts'

const live = { activity: { type: 'idle' }, questions: [], jobs: [], children: [], editing: [] }

export const text = (id, words) => ({ id, type: 'text', text: words })
export const call = (id, tool, input, result, children) => ({
  id,
  type: 'tool',
  callID: id,
  tool,
  input,
  result,
  children,
})
export const reply = (id, ...parts) => ({ id, role: 'assistant', time: 0, model: 'a/b', finishReason: 'stop', parts })
export const prompt = (id, words, origin = 'prompt') => ({
  id,
  role: 'user',
  time: 0,
  origin,
  inputID: id,
  parts: [text(`${id}_0`, words)],
})

/** The view and the printer, fed with a session's events by hand. */
export async function startScreen(stored = { first: [] }, width = 60) {
  const journals = new Map()
  let current
  let emit
  const snapshot = (streaming = []) => emit({ type: 'snapshot', transactions: journals.get(current), live, streaming })
  const view = createSessionView({
    async watch(id, listener) {
      const info = { id, title: id, directory: '/project', time: { created: 0, updated: 0 } }
      const entries = [
        { type: 'session.created', info },
        { type: 'history.copied', messages: stored[id] },
      ]
      if (!journals.has(id)) journals.set(id, [{ seq: 1, time: 0, entries }])
      current = id
      emit = listener
      snapshot()
      return () => {}
    },
  })
  const printer = new Printer()
  const layout = { width, expandKey: 'ctrl+o', directory: '/project' }
  const rows = []
  const joined = (lines) =>
    lines
      .map((row) => bare(row).slice(1))
      .join('\n')
      .trim()
  view.subscribe((state) => rows.push(...printer.settle(state, layout)))
  await view.open('first')

  function commit(...entries) {
    const transaction = { seq: journals.get(current).length + 1, time: 0, entries }
    journals.get(current).push(transaction)
    emit({ type: 'committed', transaction })
  }
  /** An event that is shown at once brings the batched ones with it. */
  function send(event) {
    emit(event)
    emit({ type: 'live', live })
  }
  return {
    view,
    rows,
    commit,
    snapshot,
    send,
    add: (...messages) => commit({ type: 'history.copied', messages }),
    stream: (partID, words, kind = 'text') => send({ type: 'delta', messageID: 'm', partID, kind, text: words }),
    printed: () => joined(rows),
    tail: () => joined(printer.tail(view.getState(), layout)),
  }
}
