import type { Composer } from '../../src/store/composer/composer.ts'
import { editingAction, type Press } from './press.ts'

/** False leaves the key to the caller: one that sends the draft, or a global one. */
export function pressInComposer(composer: Composer, press: Press): boolean {
  const { input, list } = press
  if (input.type === 'text') composer.type(input.text)
  else if (input.type === 'paste') composer.paste(input.text)
  else if (!(list && composer.hasMenu() && composer.act(list))) {
    const action = editingAction(press, composer.isEmpty())
    return action !== undefined && composer.act(action)
  }
  return true
}
