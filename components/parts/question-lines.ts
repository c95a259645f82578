import type { Keymap } from '../../keymaps/keymap.ts'
import { oneLine } from '../../src/common/text.ts'
import { optionsOf, type Prompt } from '../../src/store/questions.ts'
import { shortcutOf } from '../input/question-keys.ts'
import { truncate, wrapWords } from '../text/wrap.ts'
import { paint } from '../theme.ts'
import { arrows, atMost, type Hint, pointer, windowStart } from './lines.ts'
import type { Size } from './Panel.tsx'

/** The pointer shows only while Enter would pick that option. The selected one may wrap, so that it can be read. */
export function optionLines(keymap: Keymap, prompt: Prompt, active: boolean, { width, rows }: Size): string[] {
  const { question, index, checked, armed, focused } = prompt
  const multiple = question.type === 'choice' && question.multiple
  const options = optionsOf(question).map((option, at) => {
    const { label, description, typed } = option
    const shortcut = shortcutOf(option)
    const selected = active && armed && at === index
    const box = multiple && !typed ? (checked.includes(at) ? '[x] ' : '[ ] ') : ''
    const key = focused && shortcut && keymap.label(shortcut)
    const name = oneLine(label, 400)
    const text = `${box}${selected ? paint.strong(name) : name}${key ? ` (${key})` : ''}`
    const line = description ? `${text}${paint.muted(` · ${oneLine(description, 600)}`)}` : text
    const lines =
      at === index ? atMost(wrapWords(line, width - 2), Math.min(rows, 3), width - 2) : [truncate(line, width - 2)]
    return lines.map((row, part) => pointer(selected && part === 0) + row)
  })
  const count = Math.max(1, rows - (options[index]?.length ?? 1) + 1)
  const start = windowStart(options.length, index, count)
  return options.slice(start, start + count).flat()
}

export function questionHints(keymap: Keymap, { question, field, focused, armed }: Prompt, active: boolean): Hint[] {
  const { label } = keymap
  if (field) {
    return [
      [label('input_submit'), 'send'],
      [label('list_close'), 'back'],
    ]
  }
  const stop: Hint = question.type !== 'local' && [label('session_interrupt'), 'stop the turn']
  if (!active && question.type === 'local') return [['tab', 'answer']]
  if (!active) {
    return [
      ['tab', 'answer'],
      [label('input_submit'), 'queue the draft'],
      [label('input_submit_steer'), 'steer with it'],
      stop,
    ]
  }
  return [
    [arrows(keymap), 'select'],
    question.type === 'choice' && question.multiple && ['space', 'tick'],
    armed && [label('list_accept'), 'confirm'],
    armed && stop,
    armed && (focused ? ['tab', 'composer'] : question.type === 'permission' && ['tab', 'single keys']),
  ]
}
