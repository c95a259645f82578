import { expect, test } from 'vitest'
import { startComposer } from './setup.ts'

async function withCommands() {
  const started = await startComposer()
  started.composer.setCommands([
    { name: 'renew', description: '' },
    { name: 'newer', description: '' },
    { name: 'new', description: '' },
    { name: 'steer', description: '', argumentHint: 'TEXT' },
  ])
  return started
}

test('a slash offers the commands, the exact one first, and enter sends the chosen one', async () => {
  const { type, press, menu, text } = await withCommands()
  type('/new')
  expect(menu()).toEqual(['/new', '/newer', '/renew'])
  expect(press('down', 'enter')).toBe(false)
  expect(text()).toBe('/newer')
})

test('enter waits for an argument that a command needs', async () => {
  const { type, press, menu, text } = await withCommands()
  type('/st')
  expect(press('enter')).toBe(true)
  expect([text(), menu()]).toEqual(['/steer ', undefined])
})

test('the first esc closes the menu, and only the second is left to stop the turn', async () => {
  const { type, press } = await withCommands()
  type('/')
  expect([press('esc'), press('esc')]).toEqual([true, false])
})

test('a recalled command opens no menu, so up goes on through the history', async () => {
  const { send, press, text } = await withCommands()
  send('hello')
  send('/new')
  press('up', 'up')
  expect(text()).toBe('hello')
})

test('@ finds a file among 100,000 by a few of its letters', async () => {
  const paths = Array.from({ length: 100_000 }, (_, index) => `packages/p${index % 300}/src/module${index}.ts`)
  paths.push('docs/retry policy.md')
  const { type, press, menu, text } = await startComposer({ paths })
  type('read @rtrypol')
  await expect.poll(menu).toEqual(['docs/retry policy.md'])
  press('tab')
  expect(text()).toBe('read @"docs/retry policy.md" ')
})

test('a tab that is ahead of the search completes for all that was typed', async () => {
  const { type, press, menu, text } = await startComposer({ paths: ['a.ts', 'about.md'] })
  type('@a')
  await expect.poll(menu).toEqual(['a.ts', 'about.md'])
  type('bo')
  press('tab')
  await expect.poll(text).toBe('@about.md ')
})

test('enter sends a name that is typed out, or that the menu has not caught up with', async () => {
  const { composer, type, press, menu, text } = await startComposer({ paths: ['a.ts', 'ab.ts'] })
  type('@a.ts')
  await expect.poll(menu).toEqual(['a.ts', 'ab.ts'])
  expect(press('enter')).toBe(false)
  composer.clear()
  type('@a')
  await expect.poll(menu).toHaveLength(2)
  type('lice')
  expect([press('enter'), text()]).toEqual([false, '@alice'])
})
