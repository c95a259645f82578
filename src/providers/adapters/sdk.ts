import type {
  JSONObject,
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3FinishReason,
  LanguageModelV3Usage,
  SharedV3ProviderMetadata,
} from '@ai-sdk/provider'
import type { FinishReason, ProviderMeta, Tokens } from '../../protocol/messages.ts'
import type { ModelMessage, ToolDefinition } from '../../protocol/model.ts'
import type { Adapter, AdapterPart, Attempt, Target } from '../adapter.ts'
import type { Options } from '../efforts.ts'
import { Failure } from '../failure.ts'
import type { WireMessage } from './prompt.ts'

interface Settings {
  baseURL: string
  apiKey: string
  headers?: Record<string, string>
}

export function settingsOf({ endpoint }: Target): Settings {
  return {
    baseURL: endpoint.baseURL,
    // With no key at all the SDK would take its provider's own from the environment, and send it to this server.
    apiKey: endpoint.key?.value ?? 'none',
    headers: endpoint.config.options?.headers,
  }
}

export interface SdkCall {
  prompt: WireMessage[]
  /** In place of the request's own. */
  tools?: ToolDefinition[]
  /** The name under which the SDK looks for `options`. */
  provider: string
  options: Options
  maxOutputTokens?: number
  strict?: false
}

function tokensOf({ inputTokens, outputTokens }: LanguageModelV3Usage): Tokens | undefined {
  // Zeros are what the SDK and some servers put in place of a count that they do not have.
  if (!inputTokens.total && !outputTokens.total) return undefined
  const cache = { read: inputTokens.cacheRead ?? 0, write: inputTokens.cacheWrite ?? 0 }
  const reasoning = outputTokens.reasoning ?? 0
  return {
    input: Math.max(0, (inputTokens.total ?? 0) - cache.read - cache.write),
    output: Math.max(0, (outputTokens.total ?? 0) - reasoning),
    reasoning,
    cache,
  }
}

/** Finish reasons of OpenRouter, Mistral, DeepSeek and Gemini that the SDK does not know to be failures. */
const FAILED = /error|aborted|insufficient_system_resource|malformed|unexpected_tool_call/i

function reasonOf({ unified, raw }: LanguageModelV3FinishReason): FinishReason {
  const failed = unified === 'error' || (unified === 'other' && FAILED.test(raw ?? ''))
  if (failed) throw new Failure(`the response ended with ${raw ?? 'an error'}`)
  // The SDK makes up a finish when the stream just stops.
  if (unified === 'other' && raw === undefined) throw new Failure('the response was cut off')
  return unified
}

function merged(known: ProviderMeta | undefined, more: SharedV3ProviderMetadata | undefined): ProviderMeta | undefined {
  if (!more) return known
  const added = Object.entries(more).map(([name, values]) => [name, { ...known?.[name], ...values }])
  return { ...known, ...Object.fromEntries(added) }
}

function callOptions({ request, signal }: Attempt, call: SdkCall): LanguageModelV3CallOptions {
  const { prompt, maxOutputTokens, strict } = call
  const tools = (call.tools ?? request.tools).map(({ name, description, schema }) => ({
    type: 'function' as const,
    name,
    description,
    inputSchema: schema,
    strict,
  }))
  const providerOptions = { [call.provider]: call.options as JSONObject }
  return { prompt, tools, maxOutputTokens, providerOptions, abortSignal: signal }
}

/** Makes one request through the SDK, and gives its stream in Tiller's terms. */
export async function* streamSdk(model: LanguageModelV3, attempt: Attempt, call: SdkCall): AsyncGenerator<AdapterPart> {
  const { stream } = await model.doStream(callOptions(attempt, call))
  // A signature can come with a block's start, with any delta or with its end.
  const metas = new Map<string, ProviderMeta | undefined>()
  for await (const part of stream) {
    switch (part.type) {
      case 'text-start':
      case 'reasoning-start':
        metas.set(part.id, part.providerMetadata)
        break
      case 'text-delta':
      case 'reasoning-delta':
        if (part.providerMetadata) metas.set(part.id, merged(metas.get(part.id), part.providerMetadata))
        if (part.delta)
          yield { type: part.type === 'text-delta' ? 'text' : 'reasoning', block: part.id, text: part.delta }
        break
      case 'text-end':
      case 'reasoning-end': {
        const meta = merged(metas.get(part.id), part.providerMetadata)
        yield { type: 'block-end', block: part.id, kind: part.type === 'text-end' ? 'text' : 'reasoning', meta }
        break
      }
      case 'tool-input-delta':
        if (part.delta) attempt.sawToolInput()
        break
      case 'tool-call':
        yield {
          type: 'call',
          callID: part.toolCallId,
          tool: part.toolName,
          arguments: part.input,
          meta: part.providerMetadata,
        }
        break
      case 'finish':
        yield { type: 'finish', reason: reasonOf(part.finishReason), tokens: tokensOf(part.usage) }
        break
      case 'error':
        throw part.error
    }
  }
}

/**
 * Runs a request up to the point where it would be sent. That loads Node's web classes and builds the SDK's schemas
 * as the session opens, and not at the user's first Enter.
 */
export function rehearsed(adapter: Adapter): Adapter {
  const messages: ModelMessage[] = [{ role: 'user', content: [{ type: 'text', text: '.' }] }]
  const request = { system: '.', messages, tools: [], cacheKey: '.' }
  const parts = adapter({ request, options: {}, signal: AbortSignal.abort(), sawToolInput: () => {} })
  parts[Symbol.asyncIterator]()
    .next()
    .catch(() => {})
  return adapter
}
