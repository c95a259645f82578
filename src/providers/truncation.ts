import { estimateTokens } from '../common/text.ts'
import type { Tokens } from '../protocol/messages.ts'
import type { ModelMessage, ModelRequest } from '../protocol/model.ts'

/** No server's window is this small, so a lower count is a placeholder and not a cut. */
const SMALLEST_WINDOW = 1500

const sizes = new WeakMap<ModelMessage, number>()

/** Reasoning, calls and files are left out, since servers differ in whether they count them. */
function tokensIn(message: ModelMessage): number {
  let size = sizes.get(message)
  if (size === undefined) {
    const parts = message.role === 'tool' ? message.results : message.content.filter((part) => part.type === 'text')
    size = parts.reduce((sum, part) => sum + ('text' in part ? estimateTokens(part.text) : 0), 0)
    sizes.set(message, size)
  }
  return size
}

/** Ollama cuts a prompt that outgrows its window and says nothing. Only the reported usage gives that away. */
export function truncationWarning({ system, tools, messages }: ModelRequest, tokens: Tokens): string | undefined {
  const read = tokens.input + tokens.cache.read + tokens.cache.write
  if (read < SMALLEST_WINDOW) return undefined
  const sent = messages.reduce((sum, each) => sum + tokensIn(each), estimateTokens(system + JSON.stringify(tools)))
  if (read > sent / 2) return undefined
  const count = (value: number): string => value.toLocaleString('en-US')
  return (
    `About ${count(Math.round(sent / 100) * 100)} tokens were sent, but the server read only ${count(read)}: ` +
    'its context window is too small, and it truncated the prompt. For Ollama, set OLLAMA_CONTEXT_LENGTH=32768 ' +
    "(or the model's num_ctx) and restart it."
  )
}
