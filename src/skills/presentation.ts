// The text that the model gets about skills.
import { readdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { oneLine } from '../common/text.ts'
import type { Skill } from './skill-file.ts'

const INDEX_CHARS = 4000
const DESCRIPTION_CHARS = { least: 40, most: 300 }
const MAX_INDEXED = 100
const MAX_LISTED_FILES = 50

/** Every request pays for this, so descriptions get shorter as skills get more. */
export function skillIndex(skills: Skill[]): string | undefined {
  if (skills.length === 0) return undefined
  const share = Math.floor(INDEX_CHARS / skills.length)
  const length = Math.max(DESCRIPTION_CHARS.least, Math.min(DESCRIPTION_CHARS.most, share))
  const lines = skills
    .slice(0, MAX_INDEXED)
    .map(({ name, description }) => `- ${name}: ${oneLine(description, length)}`)
  const rest = skills.slice(MAX_INDEXED).map(({ name }) => name)
  if (rest.length > 0) lines.push(`- Also: ${oneLine(rest.join(', '), INDEX_CHARS)}`)
  return ['Skills. When one fits the task, load it with the skill tool before you start.', ...lines].join('\n')
}

/** Breadth first, so that one large subfolder cannot crowd out the files at the top. */
function filesBeside(folder: string): string[] {
  const files: string[] = []
  const folders = ['']
  for (const subfolder of folders) {
    if (files.length > MAX_LISTED_FILES) break
    for (const entry of readdirSync(join(folder, subfolder), { withFileTypes: true })) {
      const path = join(subfolder, entry.name)
      if (entry.name.startsWith('.') || entry.name === 'node_modules' || path === 'SKILL.md') continue
      if (entry.isDirectory()) folders.push(path)
      else files.push(path)
    }
  }
  return files
}

export function skillText({ name, path, body }: Skill): string {
  const folder = dirname(path)
  const files = filesBeside(folder)
  const listed = [...files.slice(0, MAX_LISTED_FILES), ...(files.length > MAX_LISTED_FILES ? ['and more'] : [])]
  const beside = files.length > 0 ? `\n\nIts files, to read or run when needed: ${listed.join(', ')}` : ''
  return `Skill ${name}. Paths in it are relative to ${folder}\n\n${body}${beside}`
}
