import type { Completion } from '../protocol/session.ts'
import { userText } from '../session/context.ts'
import type { OpenSession } from './open-session.ts'

export async function complete(
  session: OpenSession,
  { model: ref, system, prompt }: Completion,
  signal: AbortSignal,
): Promise<string> {
  const model = await session.environment.models.resolve(ref ?? session.state.selection.model)
  const request = { system, messages: [userText(prompt)], tools: [], cacheKey: `${session.id}-aside` }
  let text = ''
  for await (const part of model.stream(request, signal)) {
    if (part.type === 'text') text += part.text
    if (part.type === 'retry') text = ''
    if (part.type === 'finish') session.record({ type: 'usage.added', tokens: part.tokens, cost: part.cost })
  }
  signal.throwIfAborted()
  return text.trim()
}
