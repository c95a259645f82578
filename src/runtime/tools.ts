import * as z from 'zod'
import type { ModelInfo, ToolDefinition, ToolProfile } from '../protocol/model.ts'
import type { Tool } from '../protocol/tool.ts'
import type { OpenSession } from './open-session.ts'

const PROFILES: ToolProfile[] = ['core', 'coding', 'full']

/** The tools in the model's profile that the rules admit. */
export async function offeredTools(session: OpenSession, model: ModelInfo): Promise<Tool[]> {
  const { features, policy } = session.environment
  const tools = await Promise.all(features.map((feature) => feature.tools?.(session) ?? []))
  return tools
    .flat()
    .filter(({ profile = 'core' }) => PROFILES.indexOf(profile) <= PROFILES.indexOf(model.toolProfile))
    .filter((tool) => (tool.offered?.(session, model) ?? true) && !policy.denies(tool.name))
}

function jsonSchemaOf(input: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...schema } = z.toJSONSchema(input, {
    io: 'input',
    unrepresentable: 'any',
    // zod spells out the range of a safe integer, which tells the model nothing and is paid for in every request.
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum
    },
  })
  return schema
}

const definitions = new WeakMap<Tool, ToolDefinition>()

export function definitionOf(tool: Tool): ToolDefinition {
  const definition = definitions.get(tool) ?? {
    name: tool.name,
    description: tool.description,
    schema: tool.schema ?? jsonSchemaOf(tool.input),
  }
  definitions.set(tool, definition)
  return definition
}
