// A submitted draft stays on screen as "sending" until the runtime has stored it. Drafts go out one at a time, in the
// order typed. When one fails, it and all behind it return to the composer.
import { codeOf, messageOf, TillerError } from '../protocol/errors.ts'
import { newID } from '../protocol/ids.ts'
import type { Delivery } from '../protocol/inbox.ts'
import type { ChildInfo } from '../protocol/live.ts'
import { whyNotSteerable } from '../session/rows.ts'
import { runImmediate } from './commands.ts'
import type { Draft } from './composer/attachments.ts'
import type { Line } from './parse-line.ts'
import { steerSubagent } from './subagents.ts'
import { generationOf, say, sessionOf, type Tui } from './tui.ts'

export interface Outgoing {
  draft: Draft
  line: Line
  /** Set when it is to steer the turn. */
  delivery?: Delivery
  subagent?: ChildInfo
}

/** What makes a second try the same request as the first. */
interface Attempt {
  messageID: string
  steer?: { expectedGeneration: string; clientID: string; delivery: Delivery }
}

export class Outbox {
  private tail: Promise<unknown> | undefined
  private interruptions = 0
  /** The latest request that got no answer, and so may have arrived. */
  private unanswered?: { key: string; attempt: Attempt }

  constructor(private readonly owner: () => Tui) {}

  private get tui(): Tui {
    return this.owner()
  }

  /** Runs `work` once all that was submitted before it is settled: at once, when nothing is under way. */
  inOrder<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.tail ? this.tail.then(work) : work()
    const settle = (): void => {
      if (this.tail === tail) this.tail = undefined
    }
    const tail: Promise<void> = result.then(settle, settle)
    this.tail = tail
    return result
  }

  submit(outgoing: Outgoing): void {
    const { ui } = this.tui
    const { interruptions } = this
    ui.setState(({ sending }) => ({ sending: [...sending, outgoing] }))
    void this.inOrder(async () => {
      if (!ui.getState().sending.includes(outgoing)) return
      const key = JSON.stringify([outgoing.line.text, outgoing.draft.files, outgoing.subagent])
      const attempt = this.unanswered?.key === key ? this.unanswered.attempt : { messageID: newID('msg') }
      try {
        await this.deliver(outgoing, attempt, interruptions)
        this.unanswered = undefined
        // A subagent's steer may yet come back, so it stays in the saved draft for now.
        if (!outgoing.subagent) this.tui.composer.sent(outgoing.draft)
        ui.setState(({ sending }) => ({ sending: sending.filter((other) => other !== outgoing) }))
      } catch (error) {
        const refused = error instanceof TillerError && error.kind !== 'unreachable'
        this.unanswered = refused ? undefined : { key, attempt }
        this.returnAll()
        say(this.tui, `Not sent: ${messageOf(error)}`, 'error')
      }
    })
  }

  /** A steer that the user's own Esc overtakes must not start a new turn. */
  noteInterruption(): void {
    this.interruptions += 1
  }

  returnAll(): void {
    const { sending } = this.tui.ui.getState()
    this.tui.ui.setState({ sending: [] })
    for (const { draft } of sending.toReversed()) this.tui.composer.restore(draft)
  }

  private async deliver(outgoing: Outgoing, attempt: Attempt, interruptions: number): Promise<void> {
    const { tui } = this
    const { line, draft, delivery, subagent } = outgoing
    const sessionID = tui.ui.getState().sessionID ?? (await sessionOf(tui))
    if (line.kind === 'command' && (await runImmediate(tui, line, draft))) return

    const kind = line.kind === 'message' ? 'followup' : line.kind
    let obstacle = whyNotSteerable({ kind, text: line.text, files: draft.onlyMentions ? [] : draft.files })
    if (subagent) {
      if (obstacle) throw new TillerError('invalid', `a subagent cannot be steered with this, since ${obstacle}.`)
      return steerSubagent(tui, subagent, draft, line.text, delivery ?? tui.settings.delivery)
    }
    if (!obstacle && (delivery || attempt.steer)) {
      try {
        if (await this.steer(sessionID, line.text, delivery, attempt)) return
        if (interruptions !== this.interruptions) throw new TillerError('conflict', 'the turn was stopped first.')
      } catch (error) {
        if (codeOf(error) !== 'too_many_pending') throw error
        obstacle = 'too many steers are pending'
      }
    }
    const { messageID } = attempt
    const row = await tui.runtime.send('session.prompt', {
      sessionID,
      kind: line.kind,
      text: line.text,
      files: draft.files,
      messageID,
    })
    if (delivery && obstacle && row.status === 'queued') say(tui, `Queued, not steered: ${obstacle}.`, 'warning')
  }

  /** False when there is no turn to steer. */
  private async steer(
    sessionID: string,
    text: string,
    delivery: Delivery | undefined,
    attempt: Attempt,
  ): Promise<boolean> {
    if (!attempt.steer && delivery) {
      const expectedGeneration =
        this.tui.view.getState().state.turn?.generation ?? (await generationOf(this.tui, sessionID))
      if (expectedGeneration) attempt.steer = { expectedGeneration, clientID: newID('str'), delivery }
    }
    if (!attempt.steer) return false
    const { reason, detail } = await this.tui.runtime.send('session.steer', { sessionID, text, ...attempt.steer })
    if (reason === 'admission_rejected') throw new TillerError('invalid', `a hook refused it: ${detail}`)
    return reason !== 'generation_not_active'
  }
}
