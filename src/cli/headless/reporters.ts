import { withoutSecrets } from '../../common/secrets.ts'
import { oneLine, printable } from '../../common/text.ts'
import { wireMessage } from '../../protocol/http/messages.ts'
import type { Part } from '../../protocol/http/shapes.ts'
import type { AssistantMessage, Notice, ToolPart } from '../../protocol/messages.ts'
import { print, say, warn } from '../output.ts'
import type { Reporter } from './one-turn.ts'

function sayNotice({ level, text }: Pick<Notice, 'level' | 'text'>): void {
  if (level === 'info') say(text)
  else warn(text)
}

function describeCall({ tool, input, result }: ToolPart): string {
  const subject = Object.values(input ?? {}).find((value) => typeof value === 'string') ?? ''
  const ending = result?.outcome === 'error' ? result.text : result?.summary
  return `● ${[`${tool} ${oneLine(subject, 80)}`.trim(), ending && oneLine(ending, 100)].filter(Boolean).join(' · ')}`
}

/** The final answer on stdout, and the way there on stderr. */
export function textReporter(): Reporter {
  return {
    responded({ parts }) {
      if (!parts.some(({ type }) => type === 'tool')) return
      for (const part of parts) if (part.type === 'text' && part.text.trim()) say(part.text.trim())
    },
    callSettled: (call) => say(describeCall(call)),
    noticed: sayNotice,
    ended({ outcome, text, error }) {
      if (text && outcome === 'completed') print(printable(withoutSecrets(text)).trimEnd())
      if (outcome !== 'completed') warn(error ?? 'stopped')
    },
  }
}

export function jsonReporter(sessionID: string): Reporter {
  const emit = (type: string, fields: object): void => {
    print(withoutSecrets(JSON.stringify({ type, timestamp: Date.now(), sessionID, ...fields })))
  }
  const partsOf = (message: AssistantMessage): Part[] => wireMessage(sessionID, message)?.parts ?? []
  return {
    stepStarted: (messageID) =>
      emit('step_start', { part: { id: `${messageID}_start`, sessionID, messageID, type: 'step-start' } }),
    responded(message) {
      for (const part of partsOf(message)) if ('text' in part && part.text) emit(part.type, { part })
    },
    callSettled: (call, message) => emit('tool_use', { part: partsOf(message).find(({ id }) => id === call.id) }),
    stepFinished: (message) => emit('step_finish', { part: partsOf(message).at(-1) }),
    noticed: sayNotice,
    ended({ outcome, text, error }) {
      if (error) emit('error', { error: { message: error } })
      if (error) warn(error)
      emit('result', { status: outcome === 'completed' || outcome === 'cancelled' ? outcome : 'failed', text })
    },
  }
}
