import { expect, test } from 'vitest'
import { splitFrontMatter } from '../../src/common/front-matter.ts'

test.each([
  ['argument-hint: [number] [priority]', { 'argument-hint': '[number] [priority]' }],
  ['description: Use when: "bug" #12 is back', { description: 'Use when: "bug" #12 is back' }],
  ['description: "Quoted" # remark', { description: 'Quoted' }],
  ['description: On two\n  lines', { description: 'On two lines' }],
])('the header %j reads as its author meant it', async (line, header) => {
  expect(await splitFrontMatter(`---\n${line}\n---\nBody`, 'file')).toEqual({ header, body: 'Body' })
})
