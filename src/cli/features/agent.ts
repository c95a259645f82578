import type { Verify } from '../../features/arena/contest.ts'
import { arenaFeature, type FindChecks } from '../../features/arena/feature.ts'
import { goalFeature } from '../../features/goal.ts'
import { memoryFeature } from '../../features/memory.ts'
import { scheduleFeature } from '../../features/schedule.ts'
import { councilTool } from '../../features/subagents/council.ts'
import { task } from '../../features/subagents/task.ts'
import { todosFeature } from '../../features/todos.ts'
import type { Feature } from '../../protocol/feature.ts'
import type { Tool } from '../../protocol/tool.ts'
import { generateImage } from '../../providers/images.ts'
import { imageGen } from '../../tools/image-gen.ts'
import { batch } from '../../tools/nested/batch.ts'
import { readRecipe } from '../../tools/nested/read-recipe.ts'
import { operationsTools } from '../../tools/operations/ops.ts'
import { question } from '../../tools/question.ts'
import { findChecks } from '../../tools/verify/checks.ts'
import { startChecks } from '../../tools/verify/job.ts'
import type { Services } from '../services.ts'
import { shellFor } from './workspace.ts'

const offering = (name: string, tools: Tool[]): Feature => ({ name, tools: () => tools })

function checksOf(services: Services): FindChecks {
  const { config, env } = services.project
  return ({ directory }) => {
    const checks = findChecks(directory, config.verify)
    const verify: Verify = (session) => startChecks(checks, shellFor(services), env, { session, progress() {} })
    return { commands: checks.map(({ command }) => command), verify: checks.length > 0 ? verify : undefined }
  }
}

export function agentFeatures(services: Services): Feature[] {
  const { project } = services
  const { config } = project
  const { imageModel } = config
  return [
    offering('delegation', [batch, task, councilTool(config), question]),
    todosFeature,
    goalFeature,
    memoryFeature(project),
    offering('operations', operationsTools(shellFor(services))),
    scheduleFeature,
    arenaFeature(project, checksOf(services)),
    imageModel &&
      offering('images', [imageGen((request, signal) => generateImage(project, imageModel, request, signal))]),
    config.experimental?.read_only_recipes && offering('recipes', [readRecipe]),
  ].filter((feature) => typeof feature === 'object')
}
