import { createAnthropic } from '@ai-sdk/anthropic'
import type { ModelRequest, ToolDefinition } from '../../protocol/model.ts'
import type { Adapter, Target } from '../adapter.ts'
import { fetchStream } from '../http.ts'
import { filteringEvents, type Words } from './events.ts'
import { promptBuilder, type WireMessage } from './prompt.ts'
import { rehearsed, settingsOf, streamSdk } from './sdk.ts'

const CACHED = { anthropic: { cacheControl: { type: 'ephemeral' } } }
const DROP_BLOCKS = { blockBinding: { prefixMismatchBehavior: 'drop_block' } }
/** The API needs a limit. The SDK knows each Claude's own, and gives other models too little for a large edit. */
const OTHER_MODELS_OUTPUT = 16_384
/** One parameter with any other name, as an MCP tool may have, fails the whole request. */
const PARAMETER_NAME = /^[\w.-]{1,64}$/

/**
 * Marks the system text, the end of what the next request will repeat, and the end of the previous request: the API
 * looks back only 20 blocks from a mark, which one step with many calls can exceed.
 */
function withCacheMarks(prompt: WireMessage[], { messages }: ModelRequest): WireMessage[] {
  const transient = messages.filter((message) => message.role === 'user' && message.transient).length
  const previousEnd = prompt.findLastIndex(({ role }) => role === 'assistant') - 1
  for (const index of [0, previousEnd, prompt.length - 1 - transient]) {
    const message = prompt[index]
    if (message) prompt[index] = { ...message, providerOptions: CACHED }
  }
  return prompt
}

function wordsIn({ delta }: { delta?: Record<string, unknown> }): Words | undefined {
  const field = delta?.type === 'text_delta' ? 'text' : 'thinking'
  return typeof delta?.[field] === 'string' ? { holder: delta, field } : undefined
}

export function createAdapter(target: Target): Adapter {
  const { info, workarounds } = target
  const model = createAnthropic({
    ...settingsOf(target),
    fetch: (url, init) => fetchStream(url, init, target.stallMs, filteringEvents({ wordsIn })),
  }).messages(info.id)
  const promptFor = promptBuilder(target, { validID: /^[\w-]+$/, dropsStaleReasoning: true })
  const maxOutputTokens = info.limit.output ?? (info.id.includes('claude-') ? undefined : OTHER_MODELS_OUTPUT)
  return rehearsed(async function* (attempt) {
    const { request } = attempt
    const options = { ...attempt.options }
    if (workarounds.quirks.has('drop-thinking')) {
      options.thinking = { type: 'adaptive', ...Object(options.thinking), ...DROP_BLOCKS }
    }
    const tools: ToolDefinition[] = []
    for (const tool of request.tools) {
      const refused = Object.keys(tool.schema.properties ?? {}).find((name) => !PARAMETER_NAME.test(name))
      if (refused === undefined) tools.push(tool)
      else yield { type: 'warning', text: `${tool.name} is left out: Claude takes no parameter named "${refused}".` }
    }
    const prompt = withCacheMarks(promptFor(request), request)
    yield* streamSdk(model, attempt, { prompt, tools, provider: 'anthropic', options, maxOutputTokens })
  })
}
