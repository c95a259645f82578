import type * as z from 'zod'

/** One JSON endpoint. The server's validation, the OpenAPI document and the SDK's methods are all made from it. */
export interface Route {
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE'
  /** With `{name}` for each parameter. */
  path: string
  summary: string
  query?: z.ZodObject
  body?: z.ZodObject
  output: z.ZodType
  /** The status of success, when it is not 200. */
  status?: 202
}

export type RouteGroups = Record<string, Record<string, Route>>

export const PATH_PARAMETER = /\{(\w+)\}/g

type PathParameters<Path> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? Record<Name, string> & PathParameters<Rest>
  : unknown

type Fields<Of, Key extends string> = Of extends Record<Key, infer Schema> ? z.input<Schema> : unknown

/** A route's path parameters, query and body, as one object. */
export type RouteInput<Of extends Route> = PathParameters<Of['path']> & Fields<Of, 'query'> & Fields<Of, 'body'>

export type RouteOutput<Of extends Route> = z.output<Of['output']>

export function listRoutes(groups: RouteGroups): { group: string; name: string; route: Route }[] {
  return Object.entries(groups).flatMap(([group, members]) =>
    Object.entries(members).map(([name, route]) => ({ group, name, route })),
  )
}
