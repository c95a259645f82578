import { readdirSync, realpathSync } from 'node:fs'
import { join, sep } from 'node:path'
import { readUserText } from '../common/files.ts'
import { splitFrontMatter } from '../common/front-matter.ts'
import { isInside } from '../common/paths.ts'
import { oneLine } from '../common/text.ts'
import { messageOf, TillerError } from '../protocol/errors.ts'
import type { Command, Feature } from '../protocol/feature.ts'
import type { Project } from '../protocol/project.ts'

const PLACEHOLDER = /\$(ARGUMENTS|[1-9](?!\d))/g

/** Fills `$ARGUMENTS` and `$1` to `$9`. A template with neither gets the arguments at its end. */
function expand(template: string, argument: string): string {
  if (!template.match(PLACEHOLDER)) return [template, argument].filter(Boolean).join('\n\n')
  const words = [...argument.matchAll(/"([^"]*)"|\S+/g)].map(([word, quoted]) => quoted ?? word)
  return template.replace(PLACEHOLDER, (_, name: string) =>
    name === 'ARGUMENTS' ? argument : (words[Number(name) - 1] ?? ''),
  )
}

async function load(name: string, path: string, boundary: string): Promise<Command> {
  try {
    if (!isInside(boundary, realpathSync(path))) throw new Error(`${path} leads outside the project`)
    const { header, body } = await splitFrontMatter(readUserText(path) ?? '', path)
    if (!body) throw new Error(`${path} holds no prompt`)
    const { description, 'argument-hint': hint } = header as Record<string, unknown>
    return {
      name,
      description: oneLine(typeof description === 'string' ? description : body, 80),
      argumentHint: hint ? oneLine(String(hint), 40) : undefined,
      run: (argument) => ({ prompt: expand(body, argument) }),
    }
  } catch (error) {
    // It stays in the menu, where running it says what is wrong.
    return {
      name,
      description: 'Cannot be read',
      run: () => Promise.reject(new TillerError('invalid', messageOf(error))),
    }
  }
}

/** Node's own recursive listing follows every link, in circles and all over the disk. */
function markdownIn(folder: string, boundary: string, visited = new Set<string>()): string[] {
  try {
    const real = realpathSync(folder)
    if (visited.has(real) || !isInside(boundary, real)) return []
    visited.add(real)
    return readdirSync(real).flatMap((name) =>
      name.endsWith('.md') ? name : markdownIn(join(real, name), boundary, visited).map((file) => join(name, file)),
    )
  } catch {
    // Missing, unreadable or no folder: that must not take the other commands with it.
    return []
  }
}

function commandsIn(folder: string, boundary: string): Promise<Command>[] {
  return markdownIn(folder, boundary)
    .sort()
    .map((file) =>
      load(oneLine(file.slice(0, -3), 80).replaceAll(sep, ':').replaceAll(' ', '-'), join(folder, file), boundary),
    )
}

/** Slash commands from Markdown files. The project's come before the user's. */
export function customCommandsFeature({ root, directory, paths }: Project): Feature {
  const inProject = [...new Set([directory, root])].flatMap((top) =>
    ['.tiller/command', '.tiller/commands', '.claude/commands'].map((name) => join(top, name)),
  )
  const ofUser = [join(paths.config, 'command'), join(paths.config, 'commands'), join(paths.home, '.claude/commands')]
  return {
    name: 'custom commands',
    commands: () =>
      Promise.all([
        ...inProject.flatMap((folder) => commandsIn(folder, root)),
        ...ofUser.flatMap((folder) => commandsIn(folder, '/')),
      ]),
  }
}
