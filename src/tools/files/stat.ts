import type { Stats } from 'node:fs'
import { stat } from 'node:fs/promises'
import { codeOf } from '../../protocol/errors.ts'

export function statIfPresent(path: string): Promise<Stats | undefined> {
  return stat(path).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined
    throw error
  })
}
