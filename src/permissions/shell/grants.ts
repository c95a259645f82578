import { isOption } from './options.ts'
import { textOf } from './spellings.ts'
import type { Argument } from './words.ts'

/** Starts of commands whose further arguments seldom change what is being agreed to. */
const FAMILY =
  /^((npm|pnpm|yarn|bun) (run [\w:.-]+|test|build|lint)|git (add|commit|fetch|switch|status|diff|log|show)|(cargo|go|dotnet) (build|test|check|clippy|fmt|vet)|make \w[\w-]*|(npx |uv run |python3? -m )?(pytest|vitest|jest|tsc|eslint|prettier|biome|ruff|mypy)|mkdir)(?= |$)/

/** Without a script to run, these run whatever they are fed. */
const INTERPRETER = /(^|\/)((ba|da|z|k)?sh|python[\d.]*|node|ruby|perl|php|xargs)$/

/** The patterns that "always" could store for a command, widest first. */
export function commandPatterns(assignments: string[], words: Argument[]): string[] {
  const text = [...assignments, textOf(words)].join(' ').trim()
  const family = FAMILY.exec(text)?.[0]
  const runsItsInput =
    INTERPRETER.test(words[0]?.text ?? '') && words.slice(1).every(({ text }) => text === '-' || isOption(text))
  const isExact = !text.includes('*') && !runsItsInput && words.every(({ value }) => value !== undefined)
  return [...(family ? [`${family} *`] : []), ...(isExact ? [text] : [])]
}
