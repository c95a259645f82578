// `tiller-agent/sdk`. Whatever is exported here is a promise to users.
export type { ServerEvent } from '../protocol/http/events.ts'
export type { Message, Part, Permission, Question, Session } from '../protocol/http/shapes.ts'
export type { Delivery, Receipt, Row } from '../protocol/inbox.ts'
export { type Client, createClient } from './client.ts'
export { ApiError, type ClientOptions, type RequestOptions } from './connection.ts'
export type { EventOptions, StreamedEvent, StreamOptions } from './events.ts'
