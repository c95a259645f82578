// Refusals that Tiller can mend by changing the wire copy. Otherwise each would block its session for good.
import type { Attachment } from '../protocol/messages.ts'
import type { ModelMessage, Protocol } from '../protocol/model.ts'
import type { Failure } from './failure.ts'

/** Something that a model's server always wants. Its adapter looks these up. */
export type Quirk =
  | 'alternate-roles'
  | 'no-usage'
  | 'no-reasoning'
  | 'always-reasoning'
  | 'completion-tokens'
  | 'no-summary'
  | 'drop-thinking'

type Remedy = { complaint: RegExp; protocol?: Protocol; warning?: string } & (
  | { quirk: Quirk }
  /** Takes the cause out of the messages so far, or gives `undefined` for one that lacks it. Later ones go whole. */
  | { mend(message: ModelMessage): ModelMessage | undefined }
)

export const leftOut = ({ filename = 'attachment', mime }: Attachment): string =>
  `[${filename} (${mime}) is left out: this model cannot read it]`

function withoutMedia(message: ModelMessage): ModelMessage | undefined {
  if (message.role === 'tool' && message.results.some(({ media }) => media?.length)) {
    const results = message.results.map(({ media = [], ...result }) => ({
      ...result,
      text: [result.text, ...media.map(leftOut)].join('\n'),
    }))
    return { ...message, results }
  }
  if (message.role !== 'user' || message.content.every(({ type }) => type === 'text')) return undefined
  const texts = message.content.map((part) => (part.type === 'file' ? leftOut(part) : part.text))
  return { ...message, content: texts.map((text) => ({ type: 'text', text })) }
}

/** What no model wrote goes without its reasoning and signatures. */
const withoutSignatures = (message: ModelMessage): ModelMessage | undefined =>
  message.role === 'assistant' && message.model ? { ...message, model: '' } : undefined

const CHAT = 'openai-compatible'
/** A server that has no such content part names the part's type, or asks for plain text. */
const MEDIA_REFUSED =
  /\b(images?|vision|multimodal|pdf|image_url|input_(image|file))\b|variant `file`|content(\[]\.type| must be a string)/i

/** The first that fits is taken. */
const REMEDIES: Remedy[] = [
  { quirk: 'no-usage', protocol: CHAT, complaint: /stream_options/ },
  { quirk: 'completion-tokens', protocol: CHAT, complaint: /use 'max_completion_tokens'/i },
  // DeepSeek and Kimi want reasoning on every reply, and one that a steer cut short has none.
  { quirk: 'always-reasoning', protocol: CHAT, complaint: /reasoning_content.*(must be passed back|is missing)/ },
  {
    quirk: 'no-reasoning',
    protocol: CHAT,
    complaint: /(?=.*\breasoning(_content|_details)?\b)(?=.*(unsupported|not permitted|extra_forbidden))/is,
  },
  {
    quirk: 'alternate-roles',
    protocol: CHAT,
    complaint: /\broles?\b|alternat|(consecutive|successive) user|user messages?\b.*\b(after|follow|in a row)/i,
  },
  // OpenAI gives reasoning summaries to verified organisations only.
  { quirk: 'no-summary', protocol: 'openai', complaint: /reasoning[. ]summar/i },
  { quirk: 'drop-thinking', protocol: 'anthropic', complaint: /bound to a different conversation/i },
  // Signed reasoning can be tied to the account or the host that made it.
  { mend: withoutSignatures, complaint: /encrypted.content|thought.signature|signature.? in .?thinking/i },
  {
    mend: withoutMedia,
    complaint: MEDIA_REFUSED,
    warning: 'The model refused an attached image or PDF, so those sent so far are left out.',
  },
]

/** What has been learned from one model's refusals. */
export class Workarounds {
  readonly quirks = new Set<Quirk>()
  private mended?: WeakMap<ModelMessage, ModelMessage>

  constructor(private readonly protocol: Protocol) {}

  /** The messages as they are to be sent. */
  applyTo(messages: ModelMessage[]): ModelMessage[] {
    const { mended } = this
    return mended ? messages.map((message) => mended.get(message) ?? message) : messages
  }

  /** Returns the remedy when another attempt would now differ from the failed one, which was made with `inUse`. */
  learnFrom(failure: Failure, messages: ModelMessage[], inUse: Set<Quirk>): Remedy | undefined {
    // llama.cpp reports what a chat template rejects as a 500.
    if (![400, 404, 422, 500].includes(failure.details.status ?? 0) || failure.reason === 'overflow') return undefined
    for (const remedy of REMEDIES) {
      if ((remedy.protocol ?? this.protocol) !== this.protocol || !remedy.complaint.test(failure.message)) continue
      if ('mend' in remedy) {
        if (this.mendAll(messages, remedy.mend)) return remedy
      } else if (!inUse.has(remedy.quirk)) {
        this.quirks.add(remedy.quirk)
        return remedy
      }
    }
    return undefined
  }

  private mendAll(messages: ModelMessage[], mend: (message: ModelMessage) => ModelMessage | undefined): boolean {
    let changed = false
    for (const message of messages) {
      const better = mend(this.mended?.get(message) ?? message)
      if (!better) continue
      this.mended ??= new WeakMap()
      this.mended.set(message, better)
      changed = true
    }
    return changed
  }
}
