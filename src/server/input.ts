import type { IncomingMessage } from 'node:http'
import type { HonoRequest } from 'hono'
import * as z from 'zod'
import { messageOf, TillerError } from '../protocol/errors.ts'
import type { Route } from '../protocol/http/route.ts'
import { MAX_BODY_BYTES } from '../protocol/http/shapes.ts'
import { validate } from '../protocol/validation.ts'

const NO_FIELDS = z.strictObject({})

function requireWithinLimit(bytes: number): void {
  if (bytes <= MAX_BODY_BYTES) return
  throw new TillerError('invalid', `The body is larger than the limit of ${MAX_BODY_BYTES / 2 ** 20} MiB.`, 'too_large')
}

/** Hono's `bodyLimit` fails on a body of unknown length unless its Node adapter may replace the global `Request`. */
async function readBody(incoming: IncomingMessage): Promise<Buffer> {
  requireWithinLimit(Number(incoming.headers['content-length'] ?? 0))
  const chunks: Buffer[] = []
  let size = 0
  // The connection has to stay open for the refusal.
  for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
    size += chunk.length
    requireWithinLimit(size)
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

/** The content type is not looked at, since `curl -d` sends a wrong one. No body counts as `{}`. */
export async function readJson(incoming: IncomingMessage): Promise<unknown> {
  const bytes = await readBody(incoming)
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes).trim() || '{}')
  } catch (error) {
    throw new TillerError('invalid', `body: not valid JSON (${messageOf(error)})`)
  }
}

/** A query holds only text, so a number or boolean is read from it where the field does not take text. */
function queryValue(field: z.ZodType, text: string | undefined): unknown {
  if (text === undefined || field.safeParse(text).success) return text
  return /^(true|false|0|-?[1-9]\d*)$/.test(text) ? JSON.parse(text) : text
}

export async function readInput(route: Route, request: HonoRequest, incoming: IncomingMessage): Promise<object> {
  const { query = NO_FIELDS, body = NO_FIELDS } = route
  const fields = Object.entries<z.ZodType>(query.shape).map(([name, field]) => [
    name,
    queryValue(field, request.query(name)),
  ])
  return {
    ...validate(query, Object.fromEntries(fields), 'query'),
    ...(route.method !== 'GET' && validate(body, await readJson(incoming), 'body')),
    ...request.param(),
  }
}
