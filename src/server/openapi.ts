import * as z from 'zod'
import manifest from '../../package.json' with { type: 'json' }
import { ServerEvent } from '../protocol/http/events.ts'
import { listRoutes, PATH_PARAMETER, type Route } from '../protocol/http/route.ts'
import { routes } from '../protocol/http/routes.ts'
import * as shapes from '../protocol/http/shapes.ts'
import { Receipt, Row } from '../protocol/inbox.ts'

const TEXT = { type: 'string' }
const DIRECTORY = {
  name: 'directory',
  in: 'query',
  description: "The project's absolute path. The default is the folder that the server was started in.",
  schema: TEXT,
}

const uri = (id: string): string => `#/components/schemas/${id}`
const withoutHeader = ({ $schema: _, $id: __, ...schema }: z.core.JSONSchema.BaseSchema): object => schema

function parametersOf({ path, query }: Route): object[] {
  return [
    ...[...path.matchAll(PATH_PARAMETER)].map(([, name]) => ({ name, in: 'path', required: true, schema: TEXT })),
    ...Object.entries(query?.shape ?? {}).map(([name, field]) => ({
      name,
      in: 'query',
      schema: withoutHeader(z.toJSONSchema(field)),
    })),
    DIRECTORY,
  ]
}

export function openApiDocument(): object {
  const registry = z.registry<{ id: string }>()
  for (const [id, shape] of Object.entries({ ...shapes, Receipt, Row, ServerEvent })) {
    if (shape instanceof z.ZodType) registry.add(shape, { id })
  }
  const content = (schema: z.ZodType, type = 'application/json'): object => {
    const id = registry.get(schema)?.id
    if (id) return { [type]: { schema: { $ref: uri(id) } } }
    return { [type]: { schema: withoutHeader(z.toJSONSchema(schema, { io: 'input' })) } }
  }
  const refused = { description: 'A refusal or failure', content: content(shapes.ErrorBody) }

  const paths: Record<string, object> = {}
  for (const { group, name, route } of listRoutes(routes)) {
    const { method, path, summary, body, output, status = 200 } = route
    const operation = {
      operationId: `${group}.${name}`,
      summary,
      parameters: parametersOf(route),
      requestBody: body && { required: !body.safeParse({}).success, content: content(body) },
      responses: { [status]: { description: 'Success', content: content(output) }, default: refused },
    }
    paths[path] = { ...paths[path], [method.toLowerCase()]: operation }
  }
  paths['/event'] = {
    get: {
      operationId: 'events',
      summary: "The project's events",
      parameters: [DIRECTORY, { name: 'Last-Event-ID', in: 'header', schema: TEXT }],
      responses: {
        200: { description: 'Each `data` field is one event', content: content(ServerEvent, 'text/event-stream') },
        default: refused,
      },
    },
  }

  // As `input`, an answer's schema stays open to the fields that later versions add.
  const { schemas } = z.toJSONSchema(registry, { uri, io: 'input' })
  return {
    openapi: '3.1.0',
    info: { title: 'Tiller', version: manifest.version },
    security: [{ basic: [] }],
    paths,
    components: {
      securitySchemes: { basic: { type: 'http', scheme: 'basic' } },
      schemas: Object.fromEntries(Object.entries(schemas).map(([id, schema]) => [id, withoutHeader(schema)])),
    },
  }
}
