import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { withoutSecrets } from '../common/secrets.ts'
import { cutMiddle } from '../common/text.ts'
import { MAX_TOOL_OUTPUT_CHARS } from '../protocol/limits.ts'
import type { StoredResult } from '../protocol/messages.ts'
import type { Session } from '../protocol/session.ts'

export const SKIPPED_FOR_STEER: StoredResult = {
  outcome: 'skipped',
  summary: 'skipped for your steer',
  text: 'Skipped: the user sent a message before this call ran. Make it again if it is still wanted.',
}

export const CANCELLED: StoredResult = {
  outcome: 'interrupted',
  summary: 'stopped',
  text: 'Stopped before it finished. It may have had some of its effects.',
}

/** Ends a call with this very result, from however deep in its tool. */
export class Refusal extends Error {
  constructor(readonly result: StoredResult) {
    super(result.text)
  }
}

/** The result as it may be stored and sent: without keys, and cut to size, with the whole in a side file. */
export function bounded(result: StoredResult, session: Session, name: string): StoredResult {
  const text = withoutSecrets(result.text).toWellFormed()
  const diff = result.diff && cutMiddle(withoutSecrets(result.diff), MAX_TOOL_OUTPUT_CHARS)
  if (text.length <= MAX_TOOL_OUTPUT_CHARS) return { ...result, text, diff }
  const path = join(session.folder, 'output', `${name}.txt`)
  const cut = cutMiddle(text, MAX_TOOL_OUTPUT_CHARS)
  try {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, text, { mode: 0o600 })
    return { ...result, diff, text: `${cut}\n[The whole output is in ${path}]` }
  } catch {
    return { ...result, diff, text: cut }
  }
}
