import * as z from 'zod'
import { commandInputs } from '../commands.ts'
import { Receipt, Row } from '../inbox.ts'
import type { Route } from './route.ts'
import { BusyStatus, Message, Promotion, Session, Steering } from './shapes.ts'

const prompt = commandInputs['session.prompt'].shape

const PromptPart = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('text'), text: prompt.text }),
  prompt.files.unwrap().element.extend({ type: z.literal('file') }),
])

const Prompt = z.strictObject({
  parts: z
    .array(PromptPart)
    .max(1000)
    .refine((parts) => parts.some((part) => part.type === 'file' || part.text.trim()), 'must hold some text or a file'),
  messageID: prompt.messageID,
  kind: prompt.kind,
})

export const sessionRoutes = {
  create: {
    method: 'POST',
    path: '/session',
    summary: 'Create a session',
    body: commandInputs['session.create'].omit({ lazy: true }),
    output: Session,
  },
  list: {
    method: 'GET',
    path: '/session',
    summary: 'List the sessions, latest first',
    output: z.array(Session),
  },
  // The first route that matches answers, so this one stands before `get`.
  status: {
    method: 'GET',
    path: '/session/status',
    summary: 'The sessions that have a turn running, by id',
    output: z.record(z.string(), BusyStatus),
  },
  get: {
    method: 'GET',
    path: '/session/{sessionID}',
    summary: 'Get a session',
    output: Session,
  },
  rename: {
    method: 'PATCH',
    path: '/session/{sessionID}',
    summary: 'Rename a session',
    body: commandInputs['session.rename'].omit({ sessionID: true }),
    output: Session,
  },
  delete: {
    method: 'DELETE',
    path: '/session/{sessionID}',
    summary: "Stop and delete a session, with its subagents' sessions",
    output: z.literal(true),
  },
  promptAsync: {
    method: 'POST',
    path: '/session/{sessionID}/prompt_async',
    summary: 'Queue a prompt, which starts at once when the session is idle',
    query: z.object({ followup: prompt.followup }),
    body: Prompt,
    status: 202,
    output: Row,
  },
  abort: {
    method: 'POST',
    path: '/session/{sessionID}/abort',
    summary: 'Stop the turn and pause the queue',
    output: z.literal(true),
  },
  messages: {
    method: 'GET',
    path: '/session/{sessionID}/message',
    summary: 'The latest messages before a message id, oldest first',
    query: z.object({ limit: z.int().min(1).optional(), before: z.string().optional() }),
    output: z.array(Message),
  },
  steering: {
    method: 'GET',
    path: '/session/{sessionID}/steering',
    summary: 'The active generation and the latest receipts',
    output: Steering,
  },
  steer: {
    method: 'POST',
    path: '/session/{sessionID}/steering',
    summary: 'Steer the running turn; a rejection is a receipt too',
    body: commandInputs['session.steer'].omit({ sessionID: true }),
    output: Receipt,
  },
  withdraw: {
    method: 'DELETE',
    path: '/session/{sessionID}/steering/{clientID}',
    summary: 'Withdraw a pending steer',
    output: Receipt,
  },
  promote: {
    method: 'POST',
    path: '/session/{sessionID}/promote',
    summary: 'Steer the steerable rows at the front of the queue',
    body: commandInputs['queue.promote'].omit({ sessionID: true }),
    output: Promotion,
  },
  resume: {
    method: 'POST',
    path: '/session/{sessionID}/resume',
    summary: 'Resume every paused row',
    output: z.array(Row),
  },
} as const satisfies Record<string, Route>
