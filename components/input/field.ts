import { edit, insert, type TextBuffer } from '../../src/store/composer/buffer.ts'
import type { Press } from './press.ts'

/** A key in one of the small text fields, which edit as the composer does but have no menus or history. */
export function editField(field: TextBuffer, { input, composer }: Press): TextBuffer {
  if (input.type !== 'key') return insert(field, input.text)
  return composer ? edit(field, composer) : field
}
