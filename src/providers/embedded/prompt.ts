import type { AssistantContent, CallResult, ModelRequest, ToolDefinition } from '../../protocol/model.ts'
import type { Functions, HistoryItem, ResponseItem } from './library.ts'

type Schema = Record<string, unknown>

/** The library's history has a call and its result as one item, inside the response that made the call. */
function responseItemOf(part: AssistantContent, results: CallResult[]): ResponseItem {
  if (part.type !== 'call') {
    return part.type === 'text' ? part.text : { type: 'segment', segmentType: 'thought', text: part.text, ended: true }
  }
  const position = results.findIndex(({ callID }) => callID === part.callID)
  const result = results[position]?.text ?? ''
  return { type: 'functionCall', name: part.tool, params: part.input, result, startsNewChunk: position === 0 }
}

export function historyOf({ system, messages }: ModelRequest): HistoryItem[] {
  const history: HistoryItem[] = [{ type: 'system', text: system }]
  for (const [at, message] of messages.entries()) {
    const last = history.at(-1)
    if (message.role === 'user') {
      const text = message.content
        .map((part) =>
          part.type === 'text' ? part.text : `[${part.filename ?? part.mime}: this model reads only text]`,
        )
        .join('\n\n')
      if (last?.type === 'user') last.text += `\n\n${text}`
      else history.push({ type: 'user', text })
    } else if (message.role === 'assistant') {
      const next = messages[at + 1]
      const results = next?.role === 'tool' ? next.results : []
      const response = message.content.map((part) => responseItemOf(part, results))
      if (last?.type === 'model') last.response.push(...response)
      else history.push({ type: 'model', response })
    }
  }
  return history
}

/** Down to what the library's grammar knows. There every property is required, so an optional one may be `null`. */
function grammarOf(subschema: unknown): Schema {
  // `true` is a schema too.
  const schema: Schema = Object(subschema)
  const { type, description, properties, required = [], items, anyOf, oneOf = anyOf } = schema
  if (schema.enum || 'const' in schema) return { enum: schema.enum ?? [schema.const], description }
  if (Array.isArray(oneOf)) return { oneOf: oneOf.map(grammarOf), description }
  if (type === 'array') return { type, description, items: items ? grammarOf(items) : undefined }
  if (type !== 'object') return { type: type ?? 'string', description }
  const fields = Object.entries((properties ?? {}) as Record<string, Schema>).map(([name, field]) => {
    const grammar = grammarOf(field)
    return [
      name,
      (required as string[]).includes(name)
        ? grammar
        : { oneOf: [{ type: 'null' }, grammar], description: field.description },
    ]
  })
  return { type, description, properties: Object.fromEntries(fields), additionalProperties: fields.length === 0 }
}

export const functionsOf = (tools: ToolDefinition[]): Functions =>
  Object.fromEntries(tools.map(({ name, description, schema }) => [name, { description, params: grammarOf(schema) }]))
