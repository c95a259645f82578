import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { createKeymap } from '../../keymaps/keymap.ts'

const key = (name) => ({ type: 'key', name })

test('the defaults are valid as a setting and share no key', () => {
  const { listing } = createKeymap()
  const spelledOut = Object.fromEntries(listing.map(({ action, keys }) => [action, keys.join(',')]))
  expect(createKeymap(spelledOut).listing).toEqual(listing)
})

test('the manual lists every action with its keys', () => {
  const page = readFileSync('docs/keys.md', 'utf8')
  for (const { action, keys } of createKeymap().listing) {
    expect(page).toContain(`| \`${action}\` | ${keys.map((name) => `\`${name}\``).join(', ')} |`)
  }
})

test('a binding replaces the default, however it is spelled', () => {
  const keymap = createKeymap({ input_submit_steer: 'Control+X, F2 ,Shift+Meta+Return' })
  expect(keymap.label('input_submit_steer')).toBe('ctrl+x')
  for (const name of ['ctrl+x', 'f2', 'alt+shift+enter']) {
    expect(keymap.lookup('composer', key(name))).toBe('input_submit_steer')
  }
  expect(keymap.lookup('composer', key('ctrl+s'))).toBeUndefined()
})

test('"none" unbinds', () => {
  const keymap = createKeymap({ queue_open: 'none' })
  expect(keymap.label('queue_open')).toBeUndefined()
  expect(keymap.lookup('global', key('ctrl+q'))).toBeUndefined()
})

test('one typed character is a key, but a word or a paste is not', () => {
  const { lookup } = createKeymap()
  expect(lookup('queue', { type: 'text', text: 'K' })).toBe('queue_move_up')
  expect(lookup('permission', { type: 'text', text: 'yes' })).toBeUndefined()
  expect(lookup('permission', { type: 'paste', text: 'y' })).toBeUndefined()
})

test("taking another action's default key works and is reported", () => {
  const keymap = createKeymap({ input_submit_steer: 'ctrl+q' })
  expect(keymap.lookup('global', key('ctrl+q'))).toBeUndefined()
  expect(keymap.conflicts).toEqual([
    'Key conflict: ctrl+q now runs input_submit_steer, and queue_open has no key left.',
  ])
})

test.each([
  [{ steer: 'ctrl+x' }, 'keybinds.steer: there is no such action'],
  [{ queue_open: 'ctlr+x' }, 'keybinds.queue_open: "ctlr+x" is not a key'],
  [{ queue_open: '' }, '"" is not a key'],
  [{ queue_open: 'q' }, '"q" is needed for typing'],
  [{ queue_open: 'f2', input_undo: 'f2' }, 'keybinds.queue_open: f2 conflicts with keybinds.input_undo'],
])('%j is refused with the cause', (keybinds, message) => {
  expect(() => createKeymap(keybinds)).toThrow(message)
})
