// What any terminal agent can be measured on. Each scenario returns its figures by name.
import { setTimeout as sleep } from 'node:timers/promises'
import { median } from 'simple-statistics'
import { markdownChunks } from '../support/replies.js'
import { firstEcho, keyEcho } from '../support/typing.js'

const CHUNKS_A_SECOND = 200
const IDLE_SECONDS = 3
/** How long the work that a steer interrupts would last. An agent that waits it out shows about 2 s. */
const WORK_SECONDS = 3
const STEER_AFTER_MS = 800
const TOOL_CALLS = 10

const runCommand = (request, { shell }, command) => request.call(shell.tool, { [shell.argument]: command })

async function launch(stage) {
  // The first launch in a home may set things up, which later ones are spared.
  await (await stage.open()).close()
  const terminal = await stage.launch()
  const [frameAt, echo] = await Promise.all([terminal.shows(stage.agent.ready), firstEcho(terminal)])
  await sleep(2000)
  const before = terminal.usage()
  await sleep(IDLE_SECONDS * 1000)
  return {
    'Launch to ready (ms)': frameAt - terminal.launchedAt,
    'Launch to first echo (ms)': echo,
    'CPU when idle (ms a second)': (terminal.usage().cpuMs - before.cpuMs) / IDLE_SECONDS,
    'Memory when idle (MiB)': before.memoryMiB,
  }
}

async function stream({ open, model }) {
  const terminal = await open()
  const enteredAt = await terminal.send('Review the client')
  const first = await model.next()
  const before = terminal.usage()
  await first.stream(markdownChunks(2000), CHUNKS_A_SECOND)
  first.say('\n\nReviewed.')
  await terminal.shows('Reviewed.')
  await sleep(300)
  const after = terminal.usage()

  await terminal.send('Once more')
  const second = await model.next()
  second.stream(markdownChunks(20_000), CHUNKS_A_SECOND)
  await sleep(500)
  return {
    'Enter to first request (ms)': first.at - enteredAt,
    'CPU for a 2,000-chunk reply (ms)': after.cpuMs - before.cpuMs,
    'Memory after it (MiB)': after.memoryMiB,
    'Key echo while streaming, p50 (ms)': await keyEcho(terminal),
  }
}

async function steer({ open, model, agent }) {
  const terminal = await open()
  async function timeSteer(text) {
    await sleep(STEER_AFTER_MS)
    const pressedAt = await terminal.send(text, agent.keys.steer)
    const request = await model.next()
    if (!request.bytes.includes(text)) throw new Error('The request after a steer did not hold its text.')
    return { request, ms: request.at - pressedAt }
  }

  await terminal.send('Review the client')
  const first = await model.next()
  first.stream(markdownChunks(WORK_SECONDS * CHUNKS_A_SECOND), CHUNKS_A_SECOND).then(() => first.say('\n\nReviewed.'))
  const duringStream = await timeSteer('Run the tests first')
  runCommand(duringStream.request, agent, `sleep ${WORK_SECONDS}`)
  const duringCommand = await timeSteer('Leave the slow ones out')
  return {
    'Steer key to request, during a stream (ms)': duringStream.ms,
    'Steer key to request, during a command (ms)': duringCommand.ms,
  }
}

async function tools({ open, model, agent }) {
  await (await open()).send('Run the checks')
  const samples = []
  let request = await model.next()
  while (samples.length < TOOL_CALLS) {
    const calledAt = runCommand(request, agent, `echo check ${samples.length}`)
    request = await model.next()
    const result = JSON.stringify(request.json().messages.findLast(({ role }) => role === 'tool'))
    if (!result?.includes(`check ${samples.length}`)) throw new Error(`The command did not run: ${result}`)
    samples.push(request.at - calledAt)
  }
  return { 'Tool round trip (ms)': median(samples) }
}

export const speed = { launch, stream, steer, tools }
