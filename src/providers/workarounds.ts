import type { ModelMessage, Protocol } from '../protocol/model.ts'
import type { Failure } from './failure.ts'

export type Workaround = 'alternate-roles' | 'no-media' | 'no-usage' | 'no-reasoning' | 'no-summary' | 'drop-thinking'

interface Remedy {
  workaround: Workaround
  protocol?: Protocol
  complaint: RegExp
  /** Only a conversation with such a message can be the cause. */
  needs?(message: ModelMessage): boolean
  warning?: string
}

/** Refusals that Tiller can mend by changing the wire copy. Otherwise each would block its session for good. */
const REMEDIES: Remedy[] = [
  { workaround: 'no-usage', protocol: 'openai-compatible', complaint: /stream_options/ },
  {
    workaround: 'no-reasoning',
    protocol: 'openai-compatible',
    complaint: /(?=.*\breasoning(_content|_details)?\b)(?=.*(unsupported|not permitted|extra_forbidden))/is,
  },
  {
    workaround: 'alternate-roles',
    protocol: 'openai-compatible',
    complaint: /\broles?\b|alternat|(consecutive|successive) user|user messages?\b.*\b(after|follow|in a row)/i,
  },
  // OpenAI gives reasoning summaries to verified organisations only.
  { workaround: 'no-summary', protocol: 'openai', complaint: /reasoning[. ]summar/i },
  { workaround: 'drop-thinking', protocol: 'anthropic', complaint: /bound to a different conversation/i },
  {
    workaround: 'no-media',
    complaint: /\b(image|image_url|images|vision|multimodal|pdf)\b/i,
    needs: (message) =>
      message.role === 'tool'
        ? message.results.some(({ media }) => media?.length)
        : message.content.some(({ type }) => type === 'file'),
    warning: 'The model refused an attached image or PDF, so these are left out from now on.',
  },
]

export function remedyFor(
  failure: Failure,
  protocol: Protocol,
  messages: ModelMessage[],
  tried: Set<Workaround>,
): Remedy | undefined {
  // llama.cpp reports what a chat template rejects as a 500.
  if (![400, 404, 422, 500].includes(failure.details.status ?? 0) || failure.reason === 'overflow') return undefined
  return REMEDIES.find(
    (remedy) =>
      (remedy.protocol ?? protocol) === protocol &&
      !tried.has(remedy.workaround) &&
      remedy.complaint.test(failure.message) &&
      (!remedy.needs || messages.some(remedy.needs)),
  )
}
