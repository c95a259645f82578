import { type Input, isCharacter, keyName, MODIFIERS } from './keys.ts'

const BY_LETTER: Record<string, string> = {
  A: 'up',
  B: 'down',
  C: 'right',
  D: 'left',
  H: 'home',
  F: 'end',
  P: 'f1',
  Q: 'f2',
  S: 'f4',
}

const numbered = (first: number, names: string): [number, string][] =>
  names.split(' ').map((name, index) => [first + index, name])

/** The numbers of `CSI number ~`. */
const BY_NUMBER = new Map([
  ...numbered(1, 'home insert delete end pageup pagedown home end'),
  ...numbered(11, 'f1 f2 f3 f4 f5'),
  ...numbered(17, 'f6 f7 f8 f9 f10'),
  ...numbered(23, 'f11 f12'),
])

/** Code points that are keys with a name. The long run is the keypad in kitty's protocol. */
const BY_CODE = new Map([
  [9, 'tab'],
  [13, 'enter'],
  [27, 'esc'],
  [127, 'backspace'],
  ...numbered(
    57399,
    '0 1 2 3 4 5 6 7 8 9 . / * - + enter = , left right up down pageup pagedown home end insert delete',
  ),
])

const KEY_RELEASED = 3
const CAPS_AND_NUM_LOCK = 64 | 128

const key = (base: string | undefined, modifiers: number): Input | undefined =>
  base === undefined ? undefined : { type: 'key', name: keyName(base, modifiers) }

/** A key in the legacy encoding: one character, which is a control character when ctrl was held. */
export function legacyKey(character: string, modifiers: number): Input | undefined {
  const code = character.codePointAt(0) ?? 0
  if (BY_CODE.has(code) || code >= 32)
    return /[\x80-\x9f]/.test(character) ? undefined : key(BY_CODE.get(code) ?? character, modifiers)
  return key(code === 0 ? 'space' : String.fromCharCode(code + 64).toLowerCase(), modifiers | MODIFIERS.ctrl)
}

/** A key that kitty's protocol or modifyOtherKeys reports by its code point. */
function codedKey(code: number, modifiers: number): Input | undefined {
  if (code > 0x10ffff) return undefined
  const base = code === 8 ? 'backspace' : (BY_CODE.get(code) ?? String.fromCodePoint(code))
  if (!isCharacter(base) && /^\w+$/.test(base)) return key(base, modifiers)
  if (!/^\P{C}$/u.test(base)) return undefined
  if (modifiers === 0) return { type: 'text', text: base }
  if (modifiers === MODIFIERS.shift) return { type: 'text', text: base.toUpperCase() }
  // Shift is already part of a symbol such as `_`, and a capital without shift comes from caps lock.
  return /\p{L}| /u.test(base) ? key(base.toLowerCase(), modifiers) : key(base, modifiers & ~MODIFIERS.shift)
}

/** `ESC O final`. */
export function ss3Key(final: string, modifiers: number): Input | undefined {
  return key({ ...BY_LETTER, M: 'enter', R: 'f3' }[final], modifiers)
}

/** `ESC [ parameters final`; `undefined` for all that is no key press, such as the terminal's replies. */
export function csiKey(parameters: string, final: string, prefixed: number): Input | undefined {
  if (!/^[\d:;]*$/.test(parameters)) return undefined
  const [first = [], second = [], third = []] = parameters.split(';').map((field) => field.split(':').map(Number))
  const [code = 0, shifted, onBaseLayout] = first
  if (second[1] === KEY_RELEASED) return undefined
  const modifiers = (((second[0] || 1) - 1) & ~CAPS_AND_NUM_LOCK) | prefixed
  if (modifiers > 15) return undefined

  if (final === 'u') {
    // On a Cyrillic or Greek layout, ctrl+s is the key that sits where a Latin layout has its s.
    const isShortcut = modifiers > MODIFIERS.shift && code > 0x24f
    return codedKey((isShortcut && onBaseLayout) || (modifiers & MODIFIERS.shift && shifted) || code, modifiers)
  }
  if (final === '~') return code === 27 ? codedKey(third[0] ?? 0, modifiers) : key(BY_NUMBER.get(code), modifiers)
  if (final === 'Z') return key('tab', modifiers | MODIFIERS.shift)
  return key(BY_LETTER[final], modifiers)
}
