// A question never takes the keyboard from someone who is typing. Text goes to the composer, and only the arrows and
// Enter answer: when the draft is empty, and not in its first moment on screen. After Tab, single keys answer too.
import type { ActionIn } from '../../keymaps/bindings.ts'
import { bufferOf, type TextBuffer } from '../../src/store/composer/buffer.ts'
import { changePrompt, hasKeys, type Option, optionsOf, type Prompt, reply } from '../../src/store/questions.ts'
import { attempt, type Tui } from '../../src/store/tui.ts'
import { closesField, editField, moveSelection, type Press } from './press.ts'

/** The action that picks an option once Tab has moved to the question. */
export function shortcutOf({ reply, typed }: Option): ActionIn<'permission'> | undefined {
  return reply && (reply !== 'reject' || typed) ? `permission_${reply}` : undefined
}

function pressInField(tui: Tui, prompt: Prompt, field: TextBuffer, press: Press): void {
  if (closesField(field, press)) {
    tui.composer.remember(field.text)
    changePrompt(tui, { field: undefined })
  } else if (press.composer === 'input_submit') attempt(tui, () => reply(tui, prompt, field.text.trim()))
  else changePrompt(tui, { field: editField(field, press, tui.composer.width) })
}

function choose(tui: Tui, prompt: Prompt, index: number): void {
  if (optionsOf(prompt.question)[index]?.typed) changePrompt(tui, { index, field: bufferOf('') })
  else attempt(tui, () => reply(tui, { ...prompt, index }))
}

function pressOnOptions(tui: Tui, prompt: Prompt, press: Press): boolean {
  const { question, index, checked, armed, focused } = prompt
  const options = optionsOf(question)
  const moved = moveSelection(press, index, options.length)
  const direct =
    focused && press.permission ? options.findIndex((option) => shortcutOf(option) === press.permission) : -1
  const checkable = question.type === 'choice' && question.multiple && !options[index]?.typed

  if (moved !== undefined) changePrompt(tui, { index: moved, armed: true, ...(options[moved]?.diff && { page: 0 }) })
  else if (direct >= 0) choose(tui, prompt, direct)
  else if (checkable && press.name === 'space' && armed)
    changePrompt(tui, { checked: checked.includes(index) ? checked.filter((at) => at !== index) : [...checked, index] })
  else if (press.list !== 'list_accept') return false
  else if (armed) choose(tui, prompt, index)
  return true
}

/** False leaves the key to the composer. */
export function pressInQuestion(tui: Tui, prompt: Prompt, press: Press): boolean {
  const { focused, field, page } = prompt
  if (field) pressInField(tui, prompt, field, press)
  else if (press.list === 'list_page_down') changePrompt(tui, { page: page + 1 })
  else if (press.list === 'list_page_up') changePrompt(tui, { page: page - 1 })
  else if (press.name === 'tab' && !tui.composer.hasMenu()) changePrompt(tui, { focused: !focused })
  else if (!hasKeys(prompt, tui.composer.isEmpty()) || !pressOnOptions(tui, prompt, press)) {
    if (focused && !press.global) changePrompt(tui, { focused: false })
    return false
  }
  return true
}
