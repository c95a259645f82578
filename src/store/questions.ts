import type { ChoiceRequest, PermissionQuestion, Question } from '../protocol/live.ts'
import type { TextBuffer } from './composer/buffer.ts'
import { say, type Tui } from './tui.ts'

/** Longer than it takes to see that the screen has changed, and than the gap in a double Enter. */
const ARMING_MS = 400

export type ShownQuestion =
  | Question
  /** Asked by this screen itself, with no runtime behind it. */
  | (ChoiceRequest & { type: 'local'; id: string; detail: string; answer(label: string): void })

export interface Prompt {
  question: ShownQuestion
  index: number
  checked: number[]
  /** Whether Enter answers yet. */
  armed: boolean
  /** It has the keys although there is a draft. */
  focused: boolean
  /** Which page of the details is shown. It counts on past the last page, which then is the first again. */
  page: number
  /** A note or an answer that is being typed. */
  field?: TextBuffer
}

export interface Option {
  label: string
  description?: string
  diff?: string
  reply?: 'once' | 'always' | 'reject'
  /** Opens a text field. */
  typed?: boolean
}

function permissionOptions({ grants }: PermissionQuestion): Option[] {
  const rules = grants.map(({ permission, pattern }) => `${permission} ${pattern}`).join(', ')
  const always: Option = { label: 'Always allow', description: rules, reply: 'always' }
  return [
    { label: 'Allow once', reply: 'once' },
    ...(grants.length > 0 ? [always] : []),
    { label: 'Reject', reply: 'reject' },
    { label: 'Reject with a note…', reply: 'reject', typed: true },
  ]
}

export function optionsOf(question: ShownQuestion): Option[] {
  if (question.type === 'permission') return permissionOptions(question)
  if (question.type === 'local') return question.options
  return [...question.options, { label: 'Type an answer…', typed: true }]
}

export function changePrompt(tui: Tui, fields: Partial<Prompt>): void {
  const { prompt } = tui.ui.getState()
  if (prompt) tui.ui.setState({ prompt: { ...prompt, ...fields } })
}

const armingTimers = new WeakMap<Tui, NodeJS.Timeout>()

/** Called after each key that meant something else, so that its repeat cannot answer. */
export function disarm(tui: Tui): void {
  clearTimeout(armingTimers.get(tui))
  if (!tui.ui.getState().prompt) return
  changePrompt(tui, { armed: false })
  armingTimers.set(tui, setTimeout(() => changePrompt(tui, { armed: true }), ARMING_MS).unref())
}

export function showQuestion(tui: Tui, question: ShownQuestion | undefined): void {
  const typed = tui.ui.getState().prompt?.field?.text
  if (typed) {
    tui.composer.receive(typed)
    say(tui, 'The question is gone. What you typed is in the composer.', 'warning')
  }
  tui.ui.setState({ prompt: question && { question, index: 0, checked: [], armed: false, focused: false, page: 0 } })
  disarm(tui)
}

/** Resolves to the label that the user picks. */
export function askLocally(tui: Tui, request: ChoiceRequest & { detail: string }): Promise<string> {
  return new Promise((answer) => showQuestion(tui, { ...request, type: 'local', id: request.question, answer }))
}

export async function reply(tui: Tui, { question, index, checked }: Prompt, typed = ''): Promise<void> {
  const options = optionsOf(question)
  const option = options[index]
  const { id } = question
  if (!option) return
  changePrompt(tui, { field: undefined })
  disarm(tui)
  try {
    if (question.type === 'local') {
      showQuestion(tui, undefined)
      question.answer(option.label)
    } else if (option.reply) {
      await tui.runtime.send('permission.reply', { id, reply: option.reply, ...(typed && { message: typed }) })
    } else {
      const picked = checked.length > 0 || option.typed ? options.filter((_, at) => checked.includes(at)) : [option]
      const answers = [...picked.map(({ label }) => label), ...(typed ? [typed] : [])]
      await tui.runtime.send('question.reply', { id, answers })
    }
  } catch (error) {
    if (typed) tui.composer.receive(typed)
    throw error
  }
}

export const hasKeys = ({ focused, field }: Prompt, draftIsEmpty: boolean): boolean =>
  focused || draftIsEmpty || field !== undefined
