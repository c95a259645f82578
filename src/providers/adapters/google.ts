import { createGoogleGenerativeAI } from '@ai-sdk/google'
import type { ToolDefinition } from '../../protocol/model.ts'
import type { Adapter, Target } from '../adapter.ts'
import { fetchStream } from '../http.ts'
import { promptBuilder } from './prompt.ts'
import { rehearsed, settingsOf, streamSdk } from './sdk.ts'

/**
 * The SDK would turn each schema into the older `parameters` form, which cannot hold an object with free keys, an enum
 * of mixed types or most references. One such tool fails the whole request, so Tiller declares the tools itself.
 */
function withTools(init: RequestInit | undefined, tools: ToolDefinition[]): RequestInit | undefined {
  if (tools.length === 0) return init
  const functionDeclarations = tools.map(({ schema, ...tool }) => ({ ...tool, parametersJsonSchema: schema }))
  return { ...init, body: JSON.stringify({ ...JSON.parse(String(init?.body)), tools: [{ functionDeclarations }] }) }
}

/** Gemini caches a repeated prefix by itself. The SDK marks calls that another model made as exempt from signing. */
export function createAdapter(target: Target): Adapter {
  const { id, limit } = target.info
  const promptFor = promptBuilder(target, {})
  return rehearsed((attempt) => {
    const { request, options } = attempt
    const model = createGoogleGenerativeAI({
      ...settingsOf(target),
      fetch: (url, init) => fetchStream(url, withTools(init, request.tools), target.stallMs),
    }).languageModel(id)
    const call = { prompt: promptFor(request), tools: [], provider: 'google', options, maxOutputTokens: limit.output }
    return streamSdk(model, attempt, call)
  })
}
