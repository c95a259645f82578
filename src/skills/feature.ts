import * as z from 'zod'
import { oneLine } from '../common/text.ts'
import { TillerError } from '../protocol/errors.ts'
import type { Command, Feature } from '../protocol/feature.ts'
import type { Policy } from '../protocol/permission.ts'
import type { Project } from '../protocol/project.ts'
import { defineTool, type Tool } from '../protocol/tool.ts'
import { discoverSkills } from './discovery.ts'
import { skillIndex, skillText } from './presentation.ts'
import type { Skill } from './skill-file.ts'

const forModel = (skills: Skill[]): Skill[] => skills.filter((skill) => !skill.manual)

function named(skills: Skill[], name: string): Skill {
  const skill = skills.find((candidate) => candidate.name === name.normalize())
  if (skill) return skill
  const names = skills.map((each) => each.name).join(', ')
  const choices = names ? `The skills are: ${names}` : 'No skills are installed.'
  throw new TillerError('not_found', `There is no skill named "${oneLine(name, 80)}". ${choices}`)
}

const skillTool = (project: Project): Tool<{ name: string }> =>
  defineTool({
    name: 'skill',
    description: "Load a skill's instructions, by its name in the list of skills.",
    input: z.object({ name: z.string() }),
    lane: 'shared',
    async run({ name }) {
      const skill = named(forModel((await discoverSkills(project)).skills), name.trim())
      return { text: skillText(skill), summary: 'loaded' }
    },
  })

const skillCommand = (project: Project): Command => ({
  name: 'skill',
  description: 'List the skills, or have the model follow one',
  argumentHint: '[name] [request]',
  async run(argument) {
    const { skills, problems } = await discoverSkills(project)
    const line = argument.trim().normalize()
    if (!line) {
      const lines = [...skills.map(({ name, description }) => `${name}: ${oneLine(description, 100)}`), ...problems]
      return { text: lines.join('\n') || 'No skills are installed. Add one as .tiller/skill/NAME/SKILL.md.' }
    }
    const [firstWord = ''] = line.split(/\s/)
    const skill = skills.find(({ name }) => `${line} `.startsWith(`${name} `)) ?? named(skills, firstWord)
    return { prompt: `${skillText(skill)}\n\n${line.slice(skill.name.length).trim() || 'Follow this skill.'}` }
  },
})

/** The index is fixed with the system text. A skill itself is read when it is loaded, so edits count at once. */
export function skills(project: Project, policy: Policy): Feature {
  const tools = [skillTool(project)]
  return {
    name: 'skills',
    tools: () => tools,
    commands: () => [skillCommand(project)],
    async instructions(session) {
      if (policy.denies('skill')) return undefined
      const found = await discoverSkills(project)
      for (const problem of found.problems) session.notice('warning', `Skill left out: ${problem}`)
      return skillIndex(forModel(found.skills))
    },
  }
}
