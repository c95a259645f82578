import type { Keymap } from '../../../keymaps/keymap.ts'
import type { Input } from '../../protocol/inbox.ts'
import type { Live } from '../../protocol/live.ts'
import type { SessionState } from '../../protocol/state.ts'
import { callsIn } from '../../session/calls.ts'
import { rowsInLine, waitingRows, whyNotSteerable } from '../../session/rows.ts'
import { LINES } from './sample.ts'
import type { Work } from './script.ts'

/** What a lesson can see. */
export interface Scene {
  state: Readonly<SessionState>
  live: Live
  /** The steers that were delivered during this lesson. */
  steered: Input[]
  dialog: 'unseen' | 'open' | 'closed'
}

export interface Advice {
  text: string
  /** Put in an empty composer, so that one key is enough to go on. */
  draft?: string
}

export interface Lesson {
  title: string
  work: Work
  /** It can only be done during a turn. */
  needsTurn?: true
  advise(scene: Scene): Advice
  isDone(scene: Scene): boolean
}

function isTesting({ state }: Scene): boolean {
  const latest = state.messages.findLast((message) => message.role === 'assistant')
  return callsIn(latest?.parts ?? []).some(({ tool, startedAt, result }) => tool === 'bash' && startedAt && !result)
}

const nextFollowUp = ({ state }: Scene): string =>
  waitingRows(state).some(({ text }) => text === LINES.changelog) ? LINES.example : LINES.changelog

export function lessonsFor({ label }: Keymap): Lesson[] {
  const enter = label('input_submit') ?? 'the send key'
  const steerKey = label('input_submit_steer')
  const steer = steerKey ?? enter
  const asSteer = (text: string): string | undefined => (steerKey ? text : `/steer ${text}`) || undefined
  const keys = (...hints: [key: string | undefined, does: string][]): string =>
    hints.flatMap(([key, does]) => (key ? `${key} ${does}` : [])).join(', ')
  return [
    {
      title: 'Start a turn',
      work: 'plan',
      advise: () => ({
        text: `The model is scripted. The runtime, tools and files are real, in a scratch folder. Press ${enter} to send the task, or type your own.`,
        draft: LINES.task,
      }),
      isDone: ({ state }) => state.turn?.applied === true,
    },
    {
      title: 'Queue follow-ups',
      work: 'plan',
      needsTurn: true,
      advise: (scene) => ({
        text:
          scene.state.queue.length === 0
            ? `You need not wait while it works. Press ${enter} to queue this for later.`
            : `That one is on disk, and waits in the sidebar. Press ${enter} to queue another.`,
        draft: nextFollowUp(scene),
      }),
      isDone: ({ state }) => state.queue.length >= 2,
    },
    {
      title: 'Steer a reply',
      work: 'plan',
      needsTurn: true,
      advise: () => ({
        text: `The plan is going astray. Press ${steer} to steer: the reply is cut short, the model reads your words at once, and the turn goes on.`,
        draft: asSteer(LINES.signature),
      }),
      isDone: ({ steered }) => steered.length > 0,
    },
    {
      title: 'Steer past a command',
      work: 'test',
      needsTurn: true,
      advise: (scene) =>
        isTesting(scene)
          ? {
              text: `The tests are slow. Press ${steer} again: they move to the background and keep running, while the model turns to you.`,
              draft: asSteer(LINES.document),
            }
          : { text: 'The steer has landed, and the model has changed course. Wait for the tests to start.' },
      isDone: ({ live }) => live.jobs.some(({ origin }) => origin === 'steer'),
    },
    {
      title: 'Manage the queue',
      work: 'review',
      advise: ({ dialog }) =>
        dialog === 'open'
          ? {
              text: `Try it: ${keys([label('queue_move_down'), 'moves a row down'], [label('queue_edit'), 'edits it'], [label('list_close'), 'closes the list'])}.`,
            }
          : {
              text: `Nothing was killed, and your follow-ups still wait. Press ${enter} to open them${label('queue_open') ? `, or ${label('queue_open')} at any time` : ''}.`,
              draft: '/queue',
            },
      isDone: ({ dialog }) => dialog === 'closed',
    },
    {
      title: 'Promote the queue',
      work: 'review',
      needsTurn: true,
      advise(scene) {
        const [first] = rowsInLine(scene.state, Date.now())
        if (!first) return { text: `Nothing is in line. Press ${enter} to queue this.`, draft: nextFollowUp(scene) }
        const obstacle = whyNotSteerable(first)
        if (obstacle) return { text: `The first row cannot steer: ${obstacle}. Move or cancel it in /queue.` }
        return {
          text: `Follow-ups need not wait for the turn to end. With no draft, press ${steer} to steer them all into it, in order.`,
          draft: asSteer(''),
        }
      },
      isDone: ({ steered }) => steered.some(({ isRow }) => isRow),
    },
    {
      title: 'That is the tour',
      work: 'finish',
      advise: () => ({
        text: `${keys([enter, 'queues'], [steerKey ?? '/steer', 'steers'], [label('session_interrupt'), 'stops'])}, and /help lists the rest. Press ${enter} to leave; the scratch folder is removed.`,
        draft: '/exit',
      }),
      isDone: () => false,
    },
  ]
}

/** What to say when the user has left the path, and the lesson cannot go on as things are. */
export function detour({ state }: Scene, lesson: Lesson, { label }: Keymap): Advice | undefined {
  if (state.selection.mode === 'plan' && lesson.work !== 'finish') {
    return { text: `Plan mode is on, in which nothing can be changed. Press ${label('mode_toggle')} to go on.` }
  }
  if (!lesson.needsTurn || state.turn) return undefined
  const enter = label('input_submit') ?? 'the send key'
  return {
    text: `The turn has stopped, and nothing you queued is lost. Press ${enter} to start another.`,
    draft: LINES.resume,
  }
}
