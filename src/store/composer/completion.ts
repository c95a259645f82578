import type { CommandInfo } from '../../protocol/feature.ts'
import { mentionOf } from './attachments.ts'
import type { TextBuffer } from './buffer.ts'
import { type Folded, plain } from './folds.ts'

/** The word before the cursor that a menu can complete: `/query` at the very start, or `@query`. */
export interface Token {
  kind: 'command' | 'file'
  query: string
  start: number
}

export interface MenuItem {
  label: string
  detail?: string
  /** What choosing it puts in the draft. */
  content: Folded
  /** A command that cannot run without an argument. */
  needsMore?: boolean
}

export interface Menu {
  kind: Token['kind'] | 'history'
  /** What the items were found for. While a file search runs, the draft is ahead of it. */
  query: string
  items: MenuItem[]
  index: number
}

const MAX_TOKEN = 256

export function tokenAt({ text, cursor }: TextBuffer): Token | undefined {
  const before = text.slice(Math.max(0, cursor - MAX_TOKEN), cursor)
  if (cursor < MAX_TOKEN && /^\/[^\s/]*$/.test(before)) return { kind: 'command', query: before.slice(1), start: 0 }
  const query = /(?:^|[\s(])@([^\s@"]*)$/.exec(before)?.[1]
  return query === undefined ? undefined : { kind: 'file', query, start: cursor - query.length - 1 }
}

/** The exact name first, then names that start with `query`, then names that hold it. */
export function commandItems(commands: CommandInfo[], query: string): MenuItem[] {
  const wanted = query.toLowerCase()
  const rank = ({ name }: CommandInfo): number => (name === query ? -1 : name.toLowerCase().indexOf(wanted))
  return commands
    .filter(({ name }) => name.toLowerCase().includes(wanted))
    .sort((one, other) => rank(one) - rank(other))
    .map(({ name, description, argumentHint }) => ({
      label: argumentHint ? `/${name} ${argumentHint}` : `/${name}`,
      detail: description,
      content: plain(`/${name}`),
      needsMore: argumentHint !== undefined && !argumentHint.startsWith('['),
    }))
}

export const fileItem = (path: string): MenuItem => ({ label: path, content: plain(mentionOf(path)) })
