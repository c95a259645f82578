import { listRoutes, PATH_PARAMETER, type Route, type RouteInput, type RouteOutput } from '../protocol/http/route.ts'
import { type Routes, routes } from '../protocol/http/routes.ts'
import type { Steering } from '../protocol/http/shapes.ts'
import type { Receipt } from '../protocol/inbox.ts'
import { ApiError, type ClientOptions, Connection, type RequestOptions } from './connection.ts'
import { type EventOptions, isOutage, type StreamedEvent, type StreamOptions, streamEvents } from './events.ts'

type Method<Of> = Of extends Route
  ? Record<never, never> extends RouteInput<Of>
    ? (input?: RouteInput<Of>, options?: RequestOptions) => Promise<RouteOutput<Of>>
    : (input: RouteInput<Of>, options?: RequestOptions) => Promise<RouteOutput<Of>>
  : never

type Methods = { [Group in keyof Routes]: { [Name in keyof Routes[Group]]: Method<Routes[Group][Name]> } }

export interface Client extends Methods {
  /** The project's events. A lost connection is resumed where it broke off; `server.reset` says when it could not be. */
  events(options?: EventOptions): AsyncGenerator<StreamedEvent, never>
  /** Resolves once the steer is `applied` or `rejected`. */
  waitForReceipt(receipt: Receipt, options?: StreamOptions): Promise<Receipt>
}

/** Each field goes to the path or the query if the route names it there, and else to the body. */
async function call(connection: Connection, route: Route, input: object, options?: RequestOptions): Promise<unknown> {
  const fields = new Map(Object.entries(input))
  const take = (name: string): unknown => {
    const value = fields.get(name)
    fields.delete(name)
    return value
  }
  const path = route.path.replace(PATH_PARAMETER, (_, name: string) => {
    const id = take(name)
    // A URL drops `.` and `..` however they are escaped, which would turn the request into another route's.
    if (typeof id !== 'string' || /^\.{0,2}$/.test(id)) throw new TypeError(`${name} must be an id`)
    return encodeURIComponent(id)
  })
  const query = Object.fromEntries(Object.keys(route.query?.shape ?? {}).map((name) => [name, take(name)]))
  const body = route.body && Object.fromEntries(fields)
  return connection.json(route.method, path, { query, body, signal: options?.signal })
}

function unlessUnreachable(error: unknown): undefined {
  if (isOutage(error)) return undefined
  throw error
}

async function waitForReceipt(connection: Connection, receipt: Receipt, options: StreamOptions): Promise<Receipt> {
  if (receipt.status !== 'accepted') return receipt
  const { sessionID } = receipt
  const isSame = (other: Receipt): boolean => other.sessionID === sessionID && other.clientID === receipt.clientID
  for await (const event of streamEvents(connection, options, true)) {
    let latest: Receipt | undefined
    if (event.type === 'steering.updated' && isSame(event.properties.receipt)) latest = event.properties.receipt
    // Asked only once the stream is open, so that nothing can happen between the answer and the first event.
    if (event.type === 'server.connected' || event.type === 'server.reset') {
      const steering = await call(connection, routes.session.steering, { sessionID }, options).catch(unlessUnreachable)
      // The server went away meanwhile. The stream reconnects, and the question is asked again.
      if (!steering) continue
      latest = (steering as Steering).receipts.find(isSame)
      if (!latest) break
    }
    if (latest && latest.status !== 'accepted') return latest
  }
  throw new ApiError(404, 'This receipt is no longer among the latest. Send the same steer again to read it.')
}

export function createClient(options: ClientOptions = {}): Client {
  const connection = new Connection(options)
  const methods: Record<string, object> = {}
  for (const { group, name, route } of listRoutes(routes)) {
    const method = (input = {}, request?: RequestOptions): Promise<unknown> => call(connection, route, input, request)
    methods[group] = { ...methods[group], [name]: method }
  }
  return {
    ...(methods as Methods),
    events: (stream = {}) => streamEvents(connection, stream),
    waitForReceipt: (receipt, stream = {}) => waitForReceipt(connection, receipt, stream),
  }
}
