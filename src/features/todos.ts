import * as z from 'zod'
import type { Feature } from '../protocol/feature.ts'
import type { Message } from '../protocol/messages.ts'
import { defineTool } from '../protocol/tool.ts'
import { callsIn } from '../session/calls.ts'

const Input = z.object({
  todos: z
    .array(
      z.object({
        content: z.string().min(1).max(500),
        status: z.enum(['pending', 'in_progress', 'completed', 'cancelled']),
      }),
    )
    .max(50),
})
type Todos = z.infer<typeof Input>['todos']

const isOpen = ({ status }: Todos[number]): boolean => status === 'pending' || status === 'in_progress'

const todowrite = defineTool({
  name: 'todowrite',
  profile: 'coding',
  description:
    'Replace the task list that the user sees. Use it for work of three or more steps, with one item in progress.',
  input: Input,
  lane: 'shared',
  async run({ todos }) {
    const summary = `${todos.filter((todo) => !isOpen(todo)).length} of ${todos.length} done`
    return { text: `Saved: ${summary}.`, summary, record: { todos } }
  },
})

/** The list lives in the latest call's record, so undo and forks take it along. */
function currentTodos(messages: readonly Message[]): Todos {
  const listIn = (message?: Message): unknown =>
    message?.role === 'assistant' &&
    callsIn(message.parts).findLast(({ tool, result }) => tool === todowrite.name && result?.record?.todos)?.result
      ?.record?.todos
  return (listIn(messages.findLast(listIn)) || []) as Todos
}

export const todosFeature: Feature = {
  name: 'todos',
  tools: () => [todowrite],
  planStep({ reminders }, { state }) {
    const open = currentTodos(state.messages).filter(isOpen)
    const text =
      open.length > 0
        ? `Open todos:\n${open.map(({ content, status }) => `- [${status}] ${content}`).join('\n')}`
        : 'No todos are open.'
    reminders.push({ key: 'todos', dynamic: true, onlyAsUpdate: open.length === 0, text })
  },
}
