import { access, constants, mkdir, rm } from 'node:fs/promises'
import { dirname } from 'node:path'
import { replaceFile } from '../../common/replace-file.ts'
import { messageOf } from '../../protocol/errors.ts'
import type { TextFile } from './text-file.ts'

export interface FileChange {
  file: TextFile
  /** Absent to delete the file. */
  after?: string
}

async function put({ real, mode }: TextFile, text: string | undefined): Promise<void> {
  if (text === undefined) return rm(real)
  await mkdir(dirname(real), { recursive: true })
  await replaceFile(real, text, { mode, fsync: false })
}

/** Makes all the changes or none. Each file is replaced in one step, so a full disk never leaves half of one. */
export async function saveAll(changes: FileChange[]): Promise<void> {
  const saved: TextFile[] = []
  for (const { file, after } of changes) {
    try {
      // Replacing a file only needs its folder to be writable, which would ignore a write-protected file.
      if (file.text !== undefined) await access(file.real, constants.W_OK)
      await put(file, after)
      saved.push(file)
    } catch (error) {
      const restored = await Promise.allSettled(saved.map((earlier) => put(earlier, earlier.text)))
      const changed = saved.filter((_, at) => restored[at]?.status === 'rejected').map(({ name }) => name)
      const state = changed.length > 0 ? `These files stay changed: ${changed.join(', ')}.` : 'No file was changed.'
      throw new Error(`Cannot write ${file.name}: ${messageOf(error)}. ${state}`)
    }
  }
}
