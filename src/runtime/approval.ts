import { messageOf } from '../protocol/errors.ts'
import { newID } from '../protocol/ids.ts'
import type { ChoiceRequest } from '../protocol/live.ts'
import type { Access, Scope } from '../protocol/permission.ts'
import { NEVER_RAN } from '../session/wording.ts'
import type { OpenSession } from './open-session.ts'
import { Refusal, SKIPPED_FOR_STEER } from './results.ts'

/** A call that may need the user. */
export interface Caller {
  session: OpenSession
  tool: string
  partID: string
  cancelled: AbortSignal
  steered: AbortSignal
}

export const scopeOf = ({ session, tool }: Caller): Scope => ({
  tool,
  directory: session.directory,
  readOnly: session.readOnly,
})

const denial = (summary: string, text: string): Refusal => new Refusal({ outcome: 'denied', summary, text })

const withdrawal = ({ cancelled }: Caller): Refusal => new Refusal(cancelled.aborted ? NEVER_RAN : SKIPPED_FOR_STEER)

/** Returns once the rules or the user allow the accesses, and throws a `Refusal` otherwise. */
export async function authorize(caller: Caller, accesses: Access[]): Promise<void> {
  const { session, tool, partID, cancelled, steered } = caller
  const { policy } = session.environment
  const verdict = await policy.decide(accesses, scopeOf(caller))
  if (verdict.action === 'allow') return
  if (verdict.action === 'deny') throw denial('denied', `Permission denied: ${verdict.reason}`)

  const { action: _, ...request } = verdict
  if (!session.attended) {
    const why = request.reason ? ` (${request.reason})` : ''
    throw denial(
      'needs permission',
      `Permission refused: this needs the user's approval${why}, and this run cannot ask. Find another way, or say what you need.`,
    )
  }
  const id = newID('ask')
  session.commit({ type: 'permission.asked', id, partID, tool, title: request.title })
  const question = { ...request, type: 'permission' as const, id, sessionID: session.id, partID, tool }
  const answer = await session.sessions.questions.ask(session, question, AbortSignal.any([cancelled, steered]))
  session.record({ type: 'permission.replied', id, reply: answer?.reply ?? 'withdrawn' })

  if (!answer) throw withdrawal(caller)
  if (answer.reply === 'reject') {
    const advice = answer.message?.trim()
      ? `Their note: ${answer.message}`
      : 'Do not try it another way; ask them how to go on.'
    throw denial('rejected', `The user rejected this call. ${advice}`)
  }
  if (answer.reply === 'always' && request.grants.length > 0) {
    await policy.remember(request.grants).catch((error: unknown) => {
      session.notice('warning', `Allowed this once, since the rule could not be saved: ${messageOf(error)}`)
    })
  }
  // Plan mode may have been switched on while the question was open.
  const now = await policy.decide(accesses, scopeOf(caller))
  if (now.action === 'deny') throw denial('denied', `Permission denied: ${now.reason}`)
}

export async function askUser(caller: Caller, request: ChoiceRequest): Promise<string[]> {
  const { session, tool, partID, cancelled, steered } = caller
  if (!session.attended)
    throw denial('nobody to ask', 'Nobody can answer in this run. Decide for yourself, and say what you assumed.')
  const question = { ...request, type: 'choice' as const, id: newID('ask'), sessionID: session.id, partID, tool }
  const answer = await session.sessions.questions.ask(session, question, AbortSignal.any([cancelled, steered]))
  if (!answer) throw withdrawal(caller)
  if (!answer.answers?.length) throw denial('declined', 'The user declined to answer.')
  return answer.answers
}
