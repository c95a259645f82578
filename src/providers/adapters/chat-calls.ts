import type { RawCall } from '../adapter.ts'
import { parseObject } from '../calls.ts'

/** An entry of `delta.tool_calls`. Servers leave out, repeat or delay any of its fields. */
export interface Fragment {
  index?: number | null
  id?: string | number | null
  function?: { name?: string | null; arguments?: unknown } | null
  extra_content?: { google?: { thought_signature?: string } } | null
}

interface Draft extends RawCall {
  index?: number
  /** It began by naming again a call that was complete, so with no arguments of its own it is only an echo. */
  repeats: boolean
}

/** Puts streamed fragments together into distinct calls. */
export class CallAssembler {
  private readonly drafts: Draft[] = []

  add(fragment: Fragment): void {
    const index = fragment.index ?? undefined
    const id = String(fragment.id ?? '')
    const tool = fragment.function?.name ?? ''
    const piece = fragment.function?.arguments ?? ''
    const draft = this.draftFor(index, id, tool)
    draft.index ??= index
    draft.callID ||= id
    draft.tool ||= tool
    // Some servers open with `{}` and send the real arguments after it.
    if (draft.arguments === '{}' && String(piece).trim()) draft.arguments = ''
    draft.arguments += typeof piece === 'string' ? piece : JSON.stringify(piece)
    const thoughtSignature = fragment.extra_content?.google?.thought_signature
    if (thoughtSignature) draft.meta = { google: { thoughtSignature } }
  }

  calls(): RawCall[] {
    return this.drafts.filter((draft) => draft.arguments || (draft.tool && !draft.repeats))
  }

  private draftFor(index: number | undefined, id: string, tool: string): Draft {
    const atIndex = this.drafts.filter((draft) => index === undefined || (draft.index ?? index) === index)
    const hasID = (draft: Draft): boolean => id !== '' && draft.callID === id
    const known = atIndex.findLast(hasID) ?? atIndex.at(-1) ?? (tool ? undefined : this.drafts.findLast(hasID))
    if (known && !(tool && known.tool)) return known
    const same = known?.tool === tool && (!id || !known.callID || known.callID === id)
    if (same && !parseObject(known.arguments)) return known
    const draft: Draft = { type: 'call', callID: '', tool: '', arguments: '', repeats: same }
    this.drafts.push(draft)
    return draft
  }
}
