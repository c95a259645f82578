import { expect, test } from 'vitest'
import { functionsOf } from '../../src/providers/embedded/prompt.ts'

test('any valid schema becomes a grammar, in which an optional parameter may be null', () => {
  const schema = { type: 'object', properties: { anything: true, count: { type: 'integer' } }, required: ['anything'] }
  expect(functionsOf([{ name: 'odd', description: 'Odd.', schema }]).odd.params.properties).toEqual({
    anything: { type: 'string' },
    count: { oneOf: [{ type: 'null' }, { type: 'integer' }] },
  })
})
