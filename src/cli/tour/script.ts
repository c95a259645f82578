// The tour's model. It keeps its turn going until the user has done what the lesson asks, however long that takes.
import { once } from 'node:events'
import { setTimeout } from 'node:timers/promises'
import { oneLine } from '../../common/text.ts'
import type { UserMessage } from '../../protocol/messages.ts'
import type { SessionState } from '../../protocol/state.ts'
import { textOf } from '../../session/queue.ts'
import { ANSWERS, type Call, type Chore, EDIT, PLAN, READ, REVIEW, TEST } from './sample.ts'

/** What the model does during a lesson, once it has answered the user. */
export type Work = 'plan' | 'test' | 'review' | 'finish'

/** Words as they come, and at most one call at the end. */
export type Reply = AsyncIterable<string | Call>

const WORD_MS = { answer: 25, musing: 170 }

const wordsOf = (text: string): string[] => text.match(/\S+\s*/g) ?? []

async function* speak(words: string[], pauseMs: number, signal: AbortSignal): Reply {
  while (words.length > 0) {
    await setTimeout(pauseMs, undefined, { signal })
    yield words.shift() ?? ''
  }
}

function answerTo(message: UserMessage): Chore {
  const text = textOf(message).trim()
  return ANSWERS.get(text) ?? { say: `A real model would act on “${oneLine(text, 60)}” now. I only follow a script.` }
}

export class Script {
  private readonly answered = new Set<string>()
  private readonly chores: Chore[] = []
  /** What is left to say, so that a reply that was cut goes on where it stopped. */
  private readonly musings = { plan: wordsOf(PLAN), review: wordsOf(REVIEW) }
  private readonly made = new Set<Call>()

  async *reply(state: Readonly<SessionState>, work: Work, signal: AbortSignal): Reply {
    const say = (text: string): Reply => speak(wordsOf(`${text} `), WORD_MS.answer, signal)
    for (const message of state.messages) {
      if (message.role !== 'user' || message.origin === 'shell' || this.answered.has(message.id)) continue
      this.answered.add(message.id)
      this.chores.push(answerTo(message))
    }
    if (state.selection.mode === 'plan') return yield* say('My script edits files, so it waits until plan mode is off.')

    for (let [chore] = this.chores; chore; [chore] = this.chores) {
      yield* say(chore.say)
      this.chores.shift()
      if (chore.call) return yield chore.call
    }
    if (this.isFirst(READ)) return yield READ
    if (work === 'finish') return yield* say('That is all that my script holds. The client now retries with backoff.')
    if (work === 'test') {
      if (this.isFirst(EDIT)) return yield EDIT
      yield* say(this.isFirst(TEST) ? 'Now the tests, which take a while.' : 'I will run the tests once more.')
      return yield TEST
    }
    yield* speak(this.musings[work], WORD_MS.musing, signal)
    if (!signal.aborted) await once(signal, 'abort')
  }

  private isFirst(call: Call): boolean {
    const isNew = !this.made.has(call)
    this.made.add(call)
    return isNew
  }
}
