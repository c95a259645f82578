import { setTimeout as sleep } from 'node:timers/promises'
import { profiling } from '../common/profiler.ts'
import { TillerError } from '../protocol/errors.ts'
import type { Tokens } from '../protocol/messages.ts'
import type { Model, ModelInfo, ModelRequest, StreamPart } from '../protocol/model.ts'
import type { Adapter, Target } from './adapter.ts'
import { callChecker } from './calls.ts'
import { costOf } from './catalog.ts'
import type { Efforts, Options } from './efforts.ts'
import { Failure, failureOf } from './failure.ts'
import { delayAfter } from './retry.ts'
import { Stopwatch } from './stopwatch.ts'
import { truncationWarning } from './truncation.ts'

/** Adds to an adapter what all protocols share: retries, valid calls, cost and timing. */
export class StreamingModel implements Model {
  readonly info: ModelInfo
  /** Conversations that have been told that the server cuts their prompts. */
  private readonly warned = new Set<string>()

  constructor(
    private readonly target: Target,
    private readonly efforts: Efforts,
    private readonly adapter: Adapter,
  ) {
    this.info = target.info
  }

  async *stream(request: ModelRequest, signal: AbortSignal): AsyncGenerator<StreamPart> {
    const enteredAt = performance.now()
    const { endpoint, info, workarounds } = this.target
    const chosen = this.efforts.optionsFor(request.variant)
    if (!chosen) {
      const choices = info.variants.join(', ') || 'none'
      const text = `${info.ref} has no effort "${request.variant}" (it has: ${choices}), so its default is used.`
      yield { type: 'warning', text }
    }
    const options = chosen ?? this.efforts.optionsFor() ?? {}

    for (let attempt = 1, retries = 0; ; attempt++) {
      signal.throwIfAborted()
      const inUse = new Set(workarounds.quirks)
      const mended = { ...request, messages: workarounds.applyTo(request.messages) }
      try {
        return yield* this.attempt(mended, options, signal, new Stopwatch(attempt, enteredAt))
      } catch (error) {
        if (signal.aborted || error instanceof TillerError) throw error
        const failure = failureOf(error)
        const remedy = workarounds.learnFrom(failure, request.messages, inUse)
        if (remedy?.warning) yield { type: 'warning', text: `${remedy.warning} It said: ${failure.message}` }
        const delay = remedy ? 0 : Math.ceil(delayAfter(failure, retries++, endpoint))
        yield { type: 'retry', attempt, at: Date.now() + delay, reason: failure.summary }
        await sleep(delay, undefined, { signal })
      }
    }
  }

  private async *attempt(
    request: ModelRequest,
    options: Options,
    signal: AbortSignal,
    stopwatch: Stopwatch,
  ): AsyncGenerator<StreamPart> {
    const connection = new AbortController()
    const hangUp = (): void => connection.abort()
    signal.addEventListener('abort', hangUp)
    const check = callChecker(request.messages)
    let called = false
    let finish: Extract<StreamPart, { type: 'finish' }> | undefined
    try {
      const sawToolInput = (): void => stopwatch.sawContent()
      for await (const part of this.adapter({ request, options, signal: connection.signal, sawToolInput })) {
        if (part.type === 'finish') {
          finish = { ...part, ...(profiling && { timing: stopwatch.finish() }) }
          continue
        }
        if (part.type !== 'block-end' && part.type !== 'warning') stopwatch.sawContent(part.type === 'text')
        called ||= part.type === 'call'
        yield part.type === 'call' ? check(part) : part
      }
    } finally {
      signal.removeEventListener('abort', hangUp)
      if (!finish) hangUp()
    }
    if (!finish) throw new Failure('the response was cut off')

    // Some servers say "stop" or a word of their own after a call, or "tool_calls" after none.
    if (called && (finish.reason === 'stop' || finish.reason === 'other')) finish.reason = 'tool-calls'
    if (!called && finish.reason === 'tool-calls') finish.reason = 'stop'
    if (finish.tokens) {
      const { endpoint, info, config } = this.target
      yield* this.truncation(request, finish.tokens)
      finish.cost = await costOf(finish.tokens, endpoint, info.id, config.cost)
    }
    yield finish
  }

  private truncation(request: ModelRequest, tokens: Tokens): StreamPart[] {
    if (this.warned.has(request.cacheKey)) return []
    const text = truncationWarning(request, tokens)
    if (!text) return []
    this.warned.add(request.cacheKey)
    return [{ type: 'warning', text }]
  }
}
