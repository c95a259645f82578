import { existsSync, realpathSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { readUserText } from '../common/files.ts'
import { isInside } from '../common/paths.ts'
import { messageOf } from '../protocol/errors.ts'
import type { Feature } from '../protocol/feature.ts'
import type { Project } from '../protocol/project.ts'
import type { Session } from '../protocol/session.ts'
import { callsIn } from '../session/calls.ts'
import { visibleMessages } from '../session/history.ts'

const NAMES = ['AGENTS.md', 'CLAUDE.md']
const MAX_FILE_CHARS = 100_000
/** A line that is nothing but `@other.md` includes that file. */
const INCLUDE = /^@(\S+\.md)[ \t]*$/gm

/** The folders below `top`, down to `bottom`. */
function foldersBelow(top: string, bottom: string): string[] {
  return bottom === top || !isInside(top, bottom) ? [] : [...foldersBelow(top, dirname(bottom)), bottom]
}

/** Reads instruction files, each real file and each text once. */
class Reader {
  private readonly seen = new Set<string>()

  constructor(private readonly session: Session) {}

  /** A repository's file may not lead out of `boundary`: a link could otherwise send any file to the provider. */
  sections(paths: string[], boundary = '/'): string[] {
    return paths.flatMap((path) => {
      const text = this.read(path, boundary)
      return text ? [`Instructions from ${path}:\n${text}`] : []
    })
  }

  private read(path: string, boundary: string): string | undefined {
    try {
      if (!existsSync(path)) return undefined
      const real = realpathSync(path)
      if (!isInside(boundary, real) || (boundary !== '/' && !real.endsWith('.md'))) {
        throw new Error(`${path} leads to ${real}, which is not a Markdown file of this project`)
      }
      const text = readUserText(real)?.trim() ?? ''
      if (text.length > MAX_FILE_CHARS) throw new Error(`${path} is longer than the limit of 100,000 characters`)
      if (this.seen.has(text)) return ''
      this.seen.add(text)
      return text
        .replace(INCLUDE, (line, name: string) => this.read(resolve(dirname(path), name), boundary) ?? line)
        .trim()
    } catch (error) {
      this.session.notice('warning', `Instructions were left out: ${messageOf(error)}.`)
      return undefined
    }
  }
}

/** The instructions that a session began with. They are the last section of its system text. */
const instructionsIn = (system = ''): string => /^Instructions from \/.*/ms.exec(system)?.[0] ?? ''

const filesIn = (folders: string[]): string[] => folders.flatMap((folder) => NAMES.map((name) => join(folder, name)))

function instructionFilesSeen({ state }: Session): unknown[] {
  const calls = visibleMessages(state).flatMap((message) =>
    message.role === 'assistant' ? callsIn(message.parts) : [],
  )
  return calls.flatMap(({ result }) => result?.record?.instructionFiles ?? [])
}

/** AGENTS.md and CLAUDE.md: the user's and the repository's in the system text, and deeper ones as files are read. */
export function instructionsFeature({ root, directory, paths }: Project): Feature {
  const standing = new WeakMap<Session, string>()
  /** Reads that run side by side do not see each other's results yet. */
  const claimed = new WeakMap<object, Set<string>>()

  function standingText(session: Session): string {
    const reader = new Reader(session)
    const text =
      standing.get(session) ??
      [
        ...reader.sections([
          ...filesIn([paths.config]),
          join(paths.home, '.claude', 'CLAUDE.md'),
          join(paths.home, '.codex', 'AGENTS.md'),
        ]),
        ...reader.sections(filesIn([root, ...foldersBelow(root, directory)]), root),
      ].join('\n\n')
    standing.set(session, text)
    return text
  }

  return {
    name: 'instructions',
    instructions: standingText,
    planStep({ reminders }, session) {
      const text = standingText(session)
      reminders.push({
        key: 'instructions',
        text: `The instructions have changed.\n\n${text || 'There are none now.'}`,
        onlyAsUpdate: text === instructionsIn(session.state.system),
      })
    },
    afterTool({ tool, input }, result, session) {
      if (tool !== 'read' || result.outcome) return result
      const folder = dirname(resolve(session.directory, (input as { filePath: string }).filePath))
      const found = filesIn(foldersBelow(session.directory, folder)).filter((path) => existsSync(path))
      const step = session.state.messages.findLast((message) => message.role === 'user' || message.role === 'summary')
      if (found.length === 0 || !step) return result

      const taken = claimed.get(step) ?? new Set()
      const seen = instructionFilesSeen(session)
      const instructionFiles = found.filter((path) => !taken.has(path) && !seen.includes(path))
      if (instructionFiles.length === 0) return result
      claimed.set(step, new Set([...taken, ...instructionFiles]))
      const boundary = isInside(root, session.directory) ? root : session.directory
      const instructions = new Reader(session).sections(instructionFiles, boundary).join('\n\n') || undefined
      return { ...result, instructions, record: { ...result.record, instructionFiles } }
    },
  }
}
