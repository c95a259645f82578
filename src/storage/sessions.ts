import { existsSync, readdirSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod'
import { TillerError } from '../protocol/errors.ts'
import { isSessionID } from '../protocol/ids.ts'
import type { SessionStorage, SessionSummary } from '../protocol/storage.ts'
import { documentsIn } from './document.ts'
import { FileJournal, isOfSubagent, journalPath, readJournal } from './journal.ts'
import { isHeld, lockSession } from './session-lock.ts'

/** A summary holds for as long as its journal, which only grows, has the same size. */
const Index = z.record(z.string(), z.object({ size: z.number(), summary: z.custom<SessionSummary>() }))
type Index = z.infer<typeof Index>

export function sessionStorage(projectFolder: string): SessionStorage {
  const root = join(projectFolder, 'sessions')
  const index = documentsIn(projectFolder)('sessions', Index, {})
  const exists = (id: string): boolean => isSessionID(id) && existsSync(journalPath(join(root, id)))
  const storedIDs = (): string[] => (existsSync(root) ? readdirSync(root).filter(exists) : [])
  const folderOf = (id: string): string => {
    if (exists(id)) return join(root, id)
    throw new TillerError('not_found', `This project has no session ${JSON.stringify(id.slice(0, 60))}.`)
  }

  return {
    create: (id) => new FileJournal(join(root, id)),
    open(id) {
      const folder = folderOf(id)
      const unlock = lockSession(folder)
      try {
        const { transactions, size } = readJournal(folder)
        return { journal: new FileJournal(folder, unlock, size, new WeakRef(transactions)), transactions }
      } catch (error) {
        unlock()
        throw error
      }
    },
    peek: (id) => ({ transactions: readJournal(folderOf(id)).transactions, held: isHeld(folderOf(id)) }),
    async list(summarize, atHand) {
      // The index is only a cache, so one that cannot be read or written costs time and nothing else.
      const known = await index.read().catch((): Index => ({}))
      const current: Index = {}
      for (const id of storedIDs()) {
        const { size, mtimeMs } = statSync(journalPath(join(root, id)))
        const cached = known[id]
        current[id] =
          cached?.size === size
            ? cached
            : { size, summary: atHand.get(id) ?? summaryOf(join(root, id), id, mtimeMs, summarize) }
      }
      const ids = Object.keys({ ...known, ...current })
      if (ids.some((id) => known[id] !== current[id])) {
        const replace = (stored: Index): void => {
          for (const id of ids) delete stored[id]
          Object.assign(stored, current)
        }
        await index.update(replace).catch(() => {})
      }
      return Object.values(current).map(({ summary }) => summary)
    },
    latest() {
      const byTime = storedIDs().map((id) => ({ id, time: statSync(journalPath(join(root, id))).mtimeMs }))
      byTime.sort((a, b) => b.time - a.time || (a.id < b.id ? 1 : -1))
      return byTime.find(({ id }) => !isOfSubagent(join(root, id)))?.id
    },
    remove(id) {
      const folder = folderOf(id)
      lockSession(folder)
      rmSync(folder, { recursive: true })
    },
  }
}

/** A journal that cannot be read is still listed, so that opening it can say what is wrong. */
function summaryOf(
  folder: string,
  id: string,
  modified: number,
  summarize: Parameters<SessionStorage['list']>[0],
): SessionSummary {
  try {
    const summary = summarize(readJournal(folder).transactions)
    if (summary.info.id === id) return summary
  } catch {
    // Listed as unreadable below.
  }
  const time = Math.floor(modified)
  return {
    info: { id, title: '(unreadable)', directory: '', time: { created: time, updated: time } },
    hasSchedule: false,
  }
}
