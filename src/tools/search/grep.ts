import { basename, dirname, join } from 'node:path'
import * as z from 'zod'
import { shownPath } from '../../common/paths.ts'
import { plural } from '../../common/text.ts'
import { defineTool, type ToolResult } from '../../protocol/tool.ts'
import { statIfPresent } from '../files/stat.ts'
import { globMatcher } from './matcher.ts'
import { ripgrep } from './ripgrep.ts'

const MAX_MATCHES = 100
const FORMAT = ['--null', '--with-filename', '--line-number', '--crlf', '--max-columns=300', '--max-columns-preview']
/** Anything else is ripgrep's remark on a binary file. */
const MATCH = /^\.\/([^\0]+)\0(\d+):(.*?)\r?$/s

interface Match {
  path: string
  line: number
  text: string
}

/** Lets ripgrep skip other files unopened. As a file type, since its --glob would override the ignore files. */
const shortcutFor = (include = ''): string[] =>
  /^\*\.(\w+|\{\w+(,\w+)+\})$/.test(include) ? [`--type-add=wanted:${include}`, '--type=wanted'] : []

function resultOf(found: Match[]): ToolResult {
  const truncated = found.length > MAX_MATCHES
  const matches = found
    .slice(0, MAX_MATCHES)
    .sort((a, b) => (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1))
  const lines = matches.map(({ path, line, text }) => `${path}:${line}: ${text}`)
  if (truncated) lines.push(`[Stopped at ${MAX_MATCHES} matches. Narrow the pattern, path or include.]`)
  return {
    text: lines.join('\n') || 'No matches.',
    summary: truncated ? `over ${MAX_MATCHES} matches` : plural(matches.length, 'match', 'matches'),
    data: { matches, truncated },
  }
}

export const grep = defineTool({
  name: 'grep',
  description: 'Search files with a ripgrep regex (no look-around or backreferences). Skips ignored and secret files.',
  input: z.object({
    pattern: z.string().min(1),
    path: z.string().optional(),
    include: z.string().optional().describe('Glob, such as *.{ts,tsx}'),
  }),
  lane: 'shared',
  access: ({ path }, context) => [{ kind: 'read', path: context.resolve(path) }],
  async run({ pattern, path, include }, context) {
    const searched = context.resolve(path)
    const shown = (absolute: string): string => shownPath(context.session.directory, absolute)
    const stats = await statIfPresent(searched)
    if (!stats?.isFile() && !stats?.isDirectory()) throw new Error(`${shown(searched)} is not a file or a folder.`)
    const [cwd, target] = stats.isFile() ? [dirname(searched), `./${basename(searched)}`] : [searched, './']
    const mayShow = await context.readFilter(searched)
    const isIncluded = include && stats.isDirectory() ? await globMatcher(include) : () => true

    const found: Match[] = []
    const args = [...FORMAT, ...shortcutFor(include), `--regexp=${pattern}`, '--', target]
    await ripgrep(args, { cwd, signal: context.cancelled }, (record) => {
      const [, file, line, text = ''] = MATCH.exec(record) ?? []
      // Not even the number of matches in a guarded file is told, since that would spell out its content.
      if (file && isIncluded(file) && mayShow(join(cwd, file))) {
        found.push({ path: shown(join(cwd, file)), line: Number(line), text })
      }
      return found.length <= MAX_MATCHES
    })
    return resultOf(found)
  },
})
