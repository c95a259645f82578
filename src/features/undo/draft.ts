import type { CommandResult } from '../../protocol/feature.ts'
import type { Message, UserMessage } from '../../protocol/messages.ts'
import { textOf } from '../../session/queue.ts'

/** All that the user sent in a turn, to be offered back: `prompt`, which started it, and the steers among `rest`. */
export function draftOf(prompt: UserMessage, rest: Message[]): Pick<CommandResult, 'draft' | 'files'> {
  const steers = rest.filter((message) => message.role === 'user').map(textOf)
  // Behind a `!`, a steer would run as part of the command.
  const texts =
    prompt.origin === 'shell' ? [...steers, `!${textOf(prompt)}`] : [prompt.typed ?? textOf(prompt), ...steers]
  const files = prompt.parts
    .filter((part) => part.type === 'file')
    .map(({ mime, url, filename }) => ({ mime, url, filename }))
  return { draft: texts.filter(Boolean).join('\n\n'), ...(files.length > 0 && { files }) }
}
