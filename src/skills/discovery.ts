import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { codeOf, messageOf } from '../protocol/errors.ts'
import type { Project } from '../protocol/project.ts'
import { readSkill, type Skill } from './skill-file.ts'

export const OWN_FOLDER = join('.tiller', 'skill')
const SHARED_FOLDERS = [join('.agents', 'skills'), join('.claude', 'skills')]

export interface Discovery {
  skills: Skill[]
  /** One message for each skill or folder that could not be read. */
  problems: string[]
}

/** Nearest first, since the first skill of a name wins. */
function skillFolders({ directory, root, paths }: Project): Set<string> {
  return new Set([
    ...[directory, root].flatMap((base) => [OWN_FOLDER, ...SHARED_FOLDERS].map((folder) => join(base, folder))),
    join(paths.config, 'skill'),
    ...SHARED_FOLDERS.map((folder) => join(paths.home, folder)),
  ])
}

function skillFilesIn(folder: string, problems: string[]): string[] {
  try {
    const names = readdirSync(folder).sort()
    return names.map((name) => join(folder, name, 'SKILL.md')).filter(existsSync)
  } catch (error) {
    if (!['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '')) problems.push(messageOf(error))
    return []
  }
}

export async function discoverSkills(project: Project): Promise<Discovery> {
  const skills = new Map<string, Skill>()
  const problems: string[] = []
  for (const path of [...skillFolders(project)].flatMap((folder) => skillFilesIn(folder, problems))) {
    try {
      const skill = await readSkill(path)
      if (!skills.has(skill.name)) skills.set(skill.name, skill)
    } catch (error) {
      problems.push(messageOf(error))
    }
  }
  return { skills: [...skills.values()], problems }
}
