import {
  closeSync,
  fdatasyncSync,
  fsyncSync,
  ftruncateSync,
  openSync,
  readFileSync,
  readSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { withoutSecrets } from '../common/secrets.ts'
import { codeOf, messageOf, TillerError } from '../protocol/errors.ts'
import { JOURNAL_VERSION, type Transaction } from '../protocol/journal.ts'
import type { Journal } from '../protocol/storage.ts'
import { refuseNewerFormat } from './format.ts'
import { lockSession } from './session-lock.ts'

const NEWLINE = 0x0a
/** Far more than a subagent's first line takes. */
const FIRST_LINE_BYTES = 16 * 1024

// At a limit on file size a write should fail, as on a full disk. Without a listener, signal-exit ends the process.
process.on('SIGXFSZ', () => {})

export const journalPath = (folder: string): string => join(folder, 'journal.jsonl')

function parseLine(line: string): Partial<Transaction> | undefined {
  try {
    return JSON.parse(line)
  } catch {
    return undefined
  }
}

/** `size` counts the whole lines. What follows them is a write that a crash cut short, and was never acknowledged. */
export function readJournal(folder: string): { transactions: Transaction[]; size: number } {
  const path = journalPath(folder)
  const bytes = readFileSync(path)
  const transactions: Transaction[] = []
  let size = 0
  for (let end = bytes.indexOf(NEWLINE); end >= 0; end = bytes.indexOf(NEWLINE, size)) {
    const seq = transactions.length + 1
    const line = parseLine(bytes.toString('utf8', size, end))
    if (seq === 1) refuseNewerFormat(path, line, JOURNAL_VERSION)
    if (line?.seq !== seq || typeof line.time !== 'number' || !Array.isArray(line.entries)) {
      throw new TillerError('storage', `${path} is damaged at line ${seq}. The file was left as it is.`, 'damaged')
    }
    transactions.push({ seq, time: line.time, entries: line.entries })
    size = end + 1
  }
  return { transactions, size }
}

/** Reads no more than the start of the first line, which describes the session. */
export function isOfSubagent(folder: string): boolean {
  const descriptor = openSync(journalPath(folder), 'r')
  try {
    const start = Buffer.alloc(FIRST_LINE_BYTES)
    const [line = ''] = start.toString('utf8', 0, readSync(descriptor, start)).split('\n', 1)
    const created = parseLine(line)?.entries?.[0]
    return created?.type === 'session.created' && created.info.parentID !== undefined
  } finally {
    closeSync(descriptor)
  }
}

function serialize(transaction: Transaction): string {
  const line = transaction.seq === 1 ? { version: JOURNAL_VERSION, ...transaction } : transaction
  return `${withoutSecrets(JSON.stringify(line))}\n`
}

function syncFolder(folder: string): void {
  const descriptor = openSync(folder, 'r')
  try {
    fsyncSync(descriptor)
  } finally {
    closeSync(descriptor)
  }
}

export class FileJournal implements Journal {
  private descriptor?: number
  private deferred: Transaction[] = []
  private closed = false

  /** An existing journal comes with its lock and size; a new one takes its lock at the first write. */
  constructor(
    readonly folder: string,
    private unlock?: () => void,
    private size = 0,
    /** What was read as it opened. Its first client asks for the same at once, and then shares those messages. */
    private opening?: WeakRef<Transaction[]>,
  ) {}

  append(transaction: Transaction, { sync }: { sync: boolean }): void {
    this.write([...this.deferred, transaction], sync)
  }

  defer(transaction: Transaction): void {
    this.deferred.push(transaction)
  }

  read(): Transaction[] {
    return [
      ...(this.size > 0 ? (this.opening?.deref() ?? readJournal(this.folder).transactions) : []),
      ...this.deferred,
    ]
  }

  close(): void {
    try {
      // Lines that a full disk held back get a last chance. A session that was never stored leaves nothing behind.
      if (this.size > 0 && this.deferred.length > 0) this.write(this.deferred, true)
    } catch {
      // The next process to open the session settles it as after a crash.
    }
    this.closed = true
    this.closeFile()
    this.unlock?.()
    this.unlock = undefined
  }

  private write(transactions: Transaction[], sync: boolean): void {
    const bytes = Buffer.from(transactions.map(serialize).join(''))
    try {
      const descriptor = this.descriptor ?? this.openFile()
      writeFileSync(descriptor, bytes)
      if (sync) fdatasyncSync(descriptor)
    } catch (error) {
      this.dropPartialWrite()
      const cause = ['ENOSPC', 'EDQUOT'].includes(codeOf(error) ?? '') ? 'the disk is full' : messageOf(error)
      throw new TillerError('storage', `Could not save to ${journalPath(this.folder)}: ${cause}.`, 'write_failed')
    }
    this.size += bytes.length
    this.opening?.deref()?.push(...transactions)
    this.deferred = []
  }

  private openFile(): number {
    if (this.closed) throw new Error('the session is closed')
    this.unlock ??= lockSession(this.folder)
    this.descriptor = openSync(journalPath(this.folder), 'a', 0o600)
    ftruncateSync(this.descriptor, this.size)
    // A new file survives a power cut only once the folders that name it do.
    if (this.size === 0) for (const folder of [this.folder, dirname(this.folder)]) syncFolder(folder)
    return this.descriptor
  }

  private dropPartialWrite(): void {
    try {
      if (this.descriptor !== undefined) ftruncateSync(this.descriptor, this.size)
    } catch {
      // Opening the file again truncates it again.
      this.closeFile()
    }
  }

  private closeFile(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor)
    this.descriptor = undefined
  }
}
