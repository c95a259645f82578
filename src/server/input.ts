import type { HonoRequest } from 'hono'
import * as z from 'zod'
import { messageOf, TillerError } from '../protocol/errors.ts'
import type { Route } from '../protocol/http/route.ts'
import { validate } from '../protocol/validation.ts'

const NO_FIELDS = z.strictObject({})

/** The content type is not looked at, since `curl -d` sends a wrong one. No body counts as `{}`. */
export async function readJson(request: HonoRequest): Promise<unknown> {
  const bytes = await request.arrayBuffer()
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

export async function readInput(route: Route, request: HonoRequest): Promise<object> {
  const { query = NO_FIELDS, body = NO_FIELDS } = route
  const fields = Object.entries<z.ZodType>(query.shape).map(([name, field]) => [
    name,
    queryValue(field, request.query(name)),
  ])
  return {
    ...validate(query, Object.fromEntries(fields), 'query'),
    ...(route.method !== 'GET' && validate(body, await readJson(request), 'body')),
    ...request.param(),
  }
}
