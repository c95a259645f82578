import { writeFile } from 'node:fs/promises'
import type { Options } from 'write-file-atomic'

/** Replaces a file in one step, or leaves it as it was. */
export async function replaceFile(path: string, text: string, options: Pick<Options, 'mode' | 'fsync'>): Promise<void> {
  const { default: writeAtomically } = await import('write-file-atomic')
  // The library's own write ignores a short count, which is how a disk that fills up cuts a file.
  await writeAtomically(path, '', { ...options, tmpfileCreated: (temporary) => writeFile(temporary, text) })
}
