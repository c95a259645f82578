import { EventEmitter, on } from 'node:events'
import { resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { type Service, startService } from '../../process/service.ts'
import { ModelError, TillerError } from '../../protocol/errors.ts'
import type { Adapter, Target } from '../adapter.ts'
import { engineArguments, isEngineInstalled } from './installation.ts'
import type { FromEngine, ToEngine } from './messages.ts'
import { functionsOf, historyOf } from './prompt.ts'

/** Greedy sampling, the library's default, sends small models into loops. */
const SAMPLING = { temperature: 0.6, topP: 0.95, topK: 20, repeatPenalty: false }

interface Engine {
  service: Service
  /** Emits each generation's messages under its id, and `error` when the process has ended. */
  replies: EventEmitter
}

async function startEngine({ project, info, config }: Target): Promise<Engine> {
  const { file } = config
  if (!file || !isEngineInstalled(project))
    throw new TillerError('config', `${info.ref} is not set up on this machine. Run \`tiller local\`.`)
  const args = engineArguments(project, 'serve', resolve(project.directory, file), String(info.limit.context ?? 0))
  const service = await startService([process.execPath, ...args], project.directory, project.env)
  service.unref()
  const replies = new EventEmitter().on('error', () => {})
  createInterface({ input: service.stdout }).on('line', (line) => {
    // Native code can print to the same stream.
    if (!line.startsWith('{"id":')) return
    const message: FromEngine = JSON.parse(line)
    replies.emit(String(message.id), message)
  })
  void service.ended.then((how) => replies.emit('error', new ModelError('refused', `The local engine stopped: ${how}`)))
  return { service, replies }
}

/** The model loads at the first request and stays loaded, with the conversation so far in its cache. */
export function createAdapter(target: Target): Adapter {
  let engine: Promise<Engine> | undefined
  let lastID = 0

  function running(): Promise<Engine> {
    if (engine) return engine
    engine = startEngine(target)
    const forget = (): void => {
      engine = undefined
    }
    engine.then(({ service }) => service.ended).then(forget, forget)
    return engine
  }

  return async function* ({ request, options, signal }) {
    const { service, replies } = await running()
    const id = ++lastID
    const send = (message: ToEngine): unknown => service.stdin.write(`${JSON.stringify(message)}\n`)
    const messages = on(replies, String(id), { signal }) as AsyncIterable<[FromEngine]>
    // An idle engine does not keep Tiller running, so a request has to.
    const keepAlive = setInterval(() => {}, 2 ** 30)
    try {
      const settings = { ...SAMPLING, maxTokens: target.info.limit.output, ...options }
      send({ id, history: historyOf(request), functions: functionsOf(request.tools), options: settings })
      for await (const [{ id: _, ...part }] of messages) {
        if (part.type === 'failure')
          throw new ModelError(part.overflow ? 'overflow' : 'refused', `Local engine: ${part.message}`)
        yield part
        if (part.type === 'finish') return
      }
    } finally {
      clearInterval(keepAlive)
      send({ abort: id })
    }
  }
}
