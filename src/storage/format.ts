import { TillerError } from '../protocol/errors.ts'

export function refuseNewerFormat(path: string, stored: unknown, supported: number): void {
  const version = typeof stored === 'object' && stored !== null && 'version' in stored ? stored.version : undefined
  if (typeof version !== 'number' || version <= supported) return
  throw new TillerError(
    'storage',
    `${path} has format version ${version}, and this Tiller reads up to ${supported}. Upgrade Tiller; the file was left as it is.`,
    'newer_format',
  )
}
