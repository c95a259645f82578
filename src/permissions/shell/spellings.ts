import { basename } from 'node:path'
import { withoutGitOptions } from './git.ts'
import { parseSteps } from './parse.ts'
import type { Argument } from './words.ts'

const WRAPPER = /^(sudo|doas|env|command|builtin|exec|nohup|nice|time|timeout|setsid|stdbuf|xargs|find|watch|npx)$/
const SHELL = /^((ba|da|z|k)?sh|eval)$/
const MAX_WRAPPER_WORDS = 24
const MAX_DEPTH = 3

export const textOf = (words: Argument[]): string => words.map(({ text }) => text).join(' ')

function scriptSpellings(program: string, args: Argument[], depth: number): string[] {
  const values = args.map(({ value }) => value ?? '')
  return (program === 'eval' ? [values.join(' ')] : values)
    .flatMap((script) => parseSteps(script) ?? [])
    .flatMap((step) => (step.type === 'command' ? spellingsOf(step.words, depth + 1) : []))
}

/** The commands that may hide in this one, as `rm x` does in `sudo /bin/rm x`. Only `ask` and `deny` rules see them. */
export function spellingsOf(words: Argument[], depth = 0): string[] {
  const programAt = (at: number): string => basename(words[at]?.value ?? '')
  const starts = WRAPPER.test(programAt(0)) ? Math.min(words.length, MAX_WRAPPER_WORDS) : 1
  return Array.from({ length: starts }, (_, at) => {
    const [program, args] = [programAt(at), words.slice(at + 1)]
    const plain = [program, ...args.map(({ value, glob, text }) => (glob ? text : (value ?? text)))]
    const inner = SHELL.test(program) && depth < MAX_DEPTH ? scriptSpellings(program, args, depth) : []
    return [textOf(words.slice(at)), plain.join(' '), withoutGitOptions(plain).join(' '), ...inner]
  }).flat()
}
