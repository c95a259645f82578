import { createOpenAI } from '@ai-sdk/openai'
import type { Adapter, Target } from '../adapter.ts'
import { promptBuilder } from './prompt.ts'
import { settingsOf, streamSdk } from './sdk.ts'

/** The SDK passes these on for every reasoning model. It drops others from a GPT-6 request without a word. */
const PASSED_EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max']

function keepingEffort(send: typeof fetch, effort: unknown): typeof fetch {
  if (typeof effort !== 'string' || PASSED_EFFORTS.includes(effort)) return send
  return (url, init) => {
    const body = JSON.parse(String(init?.body))
    return send(url, { ...init, body: JSON.stringify({ ...body, reasoning: { ...body.reasoning, effort } }) })
  }
}

export function createAdapter(target: Target): Adapter {
  const { info, workarounds } = target
  const settings = settingsOf(target)
  const promptFor = promptBuilder(target, { validID: /^[\w-]{1,64}$/ })
  return (attempt) => {
    const reasons = info.reasoning || attempt.options.reasoningEffort !== undefined
    const options = {
      // Nothing is kept on the server, so reasoning comes back encrypted and is resent with each request.
      store: false,
      // Other makers' models behind this protocol need asking; the SDK asks for OpenAI's own.
      include: info.id.startsWith('grok') ? ['reasoning.encrypted_content'] : undefined,
      promptCacheKey: attempt.request.cacheKey.slice(0, 64),
      ...(reasons && { forceReasoning: true, reasoningSummary: workarounds.has('no-summary') ? undefined : 'auto' }),
      ...attempt.options,
    }
    const fetch = keepingEffort(settings.fetch, attempt.options.reasoningEffort)
    return streamSdk(createOpenAI({ ...settings, fetch }).responses(info.id), attempt, {
      prompt: promptFor(attempt.request),
      provider: 'openai',
      options,
      maxOutputTokens: info.limit.output,
      // The API's default is strict, under which a model fills in every optional parameter.
      strict: false,
    })
  }
}
