import { existsSync } from 'node:fs'
import { gate } from './model-server.ts'

/** A reply that makes one call. */
export const call = (tool, input = {}) => ({ calls: [{ tool, input }] })

/** A reply that streams `start`, and then waits for `open()` before it ends with `rest`. */
export function heldReply(start = 'Working', rest = ' on it.') {
  const { wait, open } = gate()
  return { text: [start, wait, rest], open }
}

/** A shell command that prints `started`, waits until the test calls `finish`, and prints `finished`. */
export function heldCommand(name = 'held') {
  return {
    command: `echo started; touch ${name}.started; until [ -e ${name}.go ]; do sleep 0.02; done; echo finished`,
    started: (rig) => rig.until(() => existsSync(rig.workspace.path(`${name}.started`))),
    finish: (rig) => rig.workspace.write(`${name}.go`, ''),
  }
}

export const textsOf = (request, role) =>
  request.messages.flatMap((message) => (message.role === role ? [message.text] : []))

/** Everything that the user and Tiller said in a request. */
export const saidIn = (request) => textsOf(request, 'user').join('\n')

export const lastResult = (request) => textsOf(request, 'tool').at(-1)

export const occurrences = (text, word) => text.split(word).length - 1

/** Configuration that changes the scripted model's description. */
export const modelIs = (description, options = {}) => ({
  provider: { mock: { options, models: { coder: description } } },
})
