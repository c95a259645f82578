import { createGoogleGenerativeAI } from '@ai-sdk/google'
import type { Adapter, Target } from '../adapter.ts'
import { promptBuilder } from './prompt.ts'
import { rehearsed, settingsOf, streamSdk } from './sdk.ts'

/** Gemini caches a repeated prefix by itself. The SDK marks calls that another model made as exempt from signing. */
export function createAdapter(target: Target): Adapter {
  const { id, limit } = target.info
  const model = createGoogleGenerativeAI(settingsOf(target)).languageModel(id)
  const promptFor = promptBuilder(target, {})
  return rehearsed((attempt) => {
    const { request, options } = attempt
    const call = { prompt: promptFor(request), provider: 'google', options, maxOutputTokens: limit.output }
    return streamSdk(model, attempt, call)
  })
}
