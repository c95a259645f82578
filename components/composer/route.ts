import type { Keymap } from '../../keymaps/keymap.ts'
import type { Input } from '../../keymaps/keys.ts'
import type { Composer } from '../../src/store/composer/composer.ts'

/** Offers an input to the composer. False leaves it to the caller: a key that sends the draft, or a global one. */
export function routeToComposer(composer: Composer, keymap: Keymap, input: Input): boolean {
  if (input.type !== 'key') {
    if (input.type === 'text') composer.type(input.text)
    else composer.paste(input.text)
    return true
  }
  const inMenu = composer.hasMenu() ? keymap.lookup('list', input) : undefined
  if (inMenu && composer.act(inMenu)) return true
  // As in a shell, ctrl+d deletes forwards while there is text.
  const action = input.name === 'ctrl+d' && !composer.isEmpty() ? 'input_delete' : undefined
  const bound = keymap.lookup('composer', input) ?? action
  return bound !== undefined && composer.act(bound)
}
