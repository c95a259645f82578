import { isDeepStrictEqual } from 'node:util'

/** Says what is wrong unless every call is followed by its one result, in call order. */
export function unpairedCall(messages) {
  const awaited = []
  for (const message of messages) {
    if (message.role === 'tool') {
      if (awaited.shift() !== message.callID) return `the result for ${message.callID} does not follow its call`
    } else if (awaited.length > 0) break
    else awaited.push(...(message.calls ?? []).map((call) => call.id))
  }
  return awaited.length > 0 ? `the call ${awaited[0]} has no result` : undefined
}

/** User text may grow at the very end, since some wire formats merge neighbouring user messages. */
function firstChange(earlier, later) {
  if (!isDeepStrictEqual(earlier.body.tools, later.body.tools)) return 'the tools changed'
  const index = earlier.messages.findIndex((message, at) => {
    const now = later.messages[at]
    const mayGrow = at === earlier.messages.length - 1 && message.role === 'user' && now?.role === 'user'
    return mayGrow ? !now.text.startsWith(message.text) : !isDeepStrictEqual(message, now)
  })
  if (index === -1) return undefined
  const show = (request) => JSON.stringify(request.messages[index])?.slice(0, 300)
  return `message ${index} changed from ${show(earlier)} to ${show(later)}`
}

/** Returns a check that says how a request fails to extend the latest one of its conversation. */
export function prefixChecker() {
  const latest = []
  return (request) => {
    const related = latest.filter(
      (other) => other.system === request.system && other.messages[0]?.text === request.messages[0]?.text,
    )
    // Several sessions may open with the same words.
    const opens = request.messages.every((message) => message.role === 'user')
    if (opens || related.length === 0) return void latest.push(request)
    const extended = related.findLast((other) => !firstChange(other, request))
    if (!extended) return firstChange(related.at(-1), request)
    latest[latest.indexOf(extended)] = request
  }
}
