import { randomUUID } from 'node:crypto'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { section } from './replies.js'

const READ = ['read', { filePath: 'README.md' }]
/** A prompt, two steps with a call each, and an answer. */
const MESSAGES_A_TURN = 4

/** Stores a long session by repeating a real turn's journal lines under new ids. Returns the text that ends it. */
export async function storeLongSession({ run, home }, messages) {
  const turn = { calls: [READ, READ], answer: `${section(1)}End of turn NUMBER.` }
  await run(turn)
  const journal = join(
    home,
    readdirSync(home, { recursive: true }).find((name) => name.endsWith('journal.jsonl')),
  )
  const readLines = () => readFileSync(journal, 'utf8').trimEnd().split('\n')
  const lines = readLines()
  await run({ ...turn, args: ['--continue'] })
  const template = readLines().slice(lines.length)

  const turns = messages / MESSAGES_A_TURN
  for (let number = 2; number <= turns; number++) {
    const generation = randomUUID()
    for (const line of template) {
      const copy = line
        .replace(/"((?:msg|prt|tsk|call)_\w+)"/g, `"$1x${number}"`)
        .replace(/(?<="generation":")[^"]+/g, generation)
        .replace('NUMBER', number)
      lines.push(JSON.stringify({ ...JSON.parse(copy), seq: lines.length + 1 }))
    }
  }
  writeFileSync(journal, `${lines.join('\n')}\n`)
  return `End of turn ${turns}.`
}
