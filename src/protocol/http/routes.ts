import * as z from 'zod'
import { commandInputs } from '../commands.ts'
import { Row } from '../inbox.ts'
import type { RouteGroups } from './route.ts'
import { sessionRoutes } from './session-routes.ts'
import { Permission, Question, RowSteering } from './shapes.ts'

/** Groups and names are the SDK's: `routes.taskQueue.steer` is `client.taskQueue.steer`. */
export const routes = {
  session: sessionRoutes,
  taskQueue: {
    list: {
      method: 'GET',
      path: '/task-queue',
      summary: 'List rows in queue order, settled ones included',
      query: commandInputs['queue.list'],
      output: z.array(Row),
    },
    get: {
      method: 'GET',
      path: '/task-queue/{taskID}',
      summary: 'Get a row',
      output: Row,
    },
    steer: {
      method: 'POST',
      path: '/task-queue/{taskID}/steer',
      summary: 'Steer a waiting follow-up into the running turn',
      body: commandInputs['queue.steer'].omit({ id: true }),
      output: RowSteering,
    },
    sendNow: {
      method: 'POST',
      path: '/task-queue/{taskID}/send-now',
      summary: 'Move a waiting row to the front; it still waits for the turn to end',
      output: Row,
    },
    pause: {
      method: 'POST',
      path: '/task-queue/{taskID}/pause',
      summary: 'Take a queued row out of line',
      output: Row,
    },
    resume: {
      method: 'POST',
      path: '/task-queue/{taskID}/resume',
      summary: 'Put a paused row back in line',
      output: Row,
    },
    cancel: {
      method: 'POST',
      path: '/task-queue/{taskID}/cancel',
      summary: 'Cancel a waiting row',
      output: Row,
    },
    retry: {
      method: 'POST',
      path: '/task-queue/{taskID}/retry',
      summary: 'Queue a failed or cancelled row again',
      output: Row,
    },
    edit: {
      method: 'POST',
      path: '/task-queue/{taskID}/edit',
      summary: "Replace a waiting row's text",
      body: commandInputs['queue.edit'].omit({ id: true }),
      output: Row,
    },
    reorder: {
      method: 'POST',
      path: '/task-queue/{taskID}/reorder',
      summary: 'Move a waiting row to a position, counted from 0',
      body: commandInputs['queue.reorder'].omit({ id: true }),
      output: Row,
    },
  },
  permission: {
    list: {
      method: 'GET',
      path: '/permission',
      summary: 'The open permission questions',
      output: z.array(Permission),
    },
    reply: {
      method: 'POST',
      path: '/permission/{id}/reply',
      summary: 'Answer a permission question',
      body: commandInputs['permission.reply'].omit({ id: true }),
      output: z.literal(true),
    },
  },
  question: {
    list: {
      method: 'GET',
      path: '/question',
      summary: 'The open questions that the model asked',
      output: z.array(Question),
    },
    reply: {
      method: 'POST',
      path: '/question/{id}/reply',
      summary: 'Answer a question; no answers declines it',
      body: commandInputs['question.reply'].omit({ id: true }),
      output: z.literal(true),
    },
  },
} as const satisfies RouteGroups

export type Routes = typeof routes
