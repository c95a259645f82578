import { join } from 'node:path'

export async function journalOf(workspace, sessionID) {
  return join((await workspace.project()).paths.project, 'sessions', sessionID, 'journal.jsonl')
}
