import { oneLine, plural } from '../../src/common/text.ts'
import type { ToolPart } from '../../src/protocol/messages.ts'

type Fields = Record<string, unknown>

export const fieldsOf = (value: unknown): Fields => (typeof value === 'object' && value ? (value as Fields) : {})
export const textOf = (value: unknown): string =>
  typeof value === 'string' || typeof value === 'number' ? String(value) : ''

const counted = (value: unknown, noun: string): string => (Array.isArray(value) ? plural(value.length, noun) : '')
const within = (place: unknown): string => (place ? ` in ${textOf(place)}` : '')
const words = (...values: unknown[]): string => values.map(textOf).filter(Boolean).join(' ')
const patchedFiles = (input: Fields): string =>
  [
    ...Object.values(input)
      .map(textOf)
      .join('\n')
      .matchAll(/^\*\*\* \w+ File: (.+)/gm),
  ]
    .map(([, path]) => path)
    .join(', ')

const SUBJECTS = new Map<string, (input: Fields) => string>(
  Object.entries({
    read: ({ filePath, offset }) => textOf(filePath) + (offset ? `:${textOf(offset)}` : ''),
    edit: ({ filePath }) => textOf(filePath),
    write: ({ filePath }) => textOf(filePath),
    glob: ({ pattern, path }) => textOf(pattern) + within(path),
    grep: ({ pattern, path, include }) => `"${textOf(pattern)}"${within(words(path, include))}`,
    bash: ({ command }) => textOf(command),
    bash_input: ({ shell_id, input }) => words(shell_id, input),
    apply_patch: patchedFiles,
    batch: ({ tool_calls }) => counted(tool_calls, 'call'),
    read_recipe: ({ steps }) => counted(steps, 'step'),
    task: ({ description }) => textOf(description),
    question: ({ question }) => textOf(question),
    todowrite: () => '',
  } satisfies Record<string, (input: Fields) => string>),
)

/** Any other tool: its short text arguments as they are, and the rest by name. */
function genericSubject(input: Fields): string {
  const entries = Object.entries(input).filter(([, value]) => value !== undefined && value !== null)
  const describe = ([name, value]: [string, unknown], index: number): string => {
    if (typeof value === 'string' && index === 0) return value
    if (Array.isArray(value)) return `${name}: ${plural(value.length, 'item')}`
    return `${name}: ${oneLine(typeof value === 'string' ? value : JSON.stringify(value), 40)}`
  }
  return entries.map(describe).join(', ')
}

/** What a call acts on, in words for its line. Its input is whatever the model sent, valid or not. */
export function subjectOf({ tool, input }: ToolPart, directory: string): string {
  const subject = (SUBJECTS.get(tool) ?? genericSubject)(fieldsOf(input))
  // A command is shown exactly as it runs.
  return tool === 'bash' || !directory ? subject : subject.replaceAll(`${directory}/`, '')
}
