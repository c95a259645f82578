import type { Attachment } from '../../protocol/messages.ts'

/** 5 MiB in base64, the least that a provider takes. */
const MAX_IMAGE_BYTES = 3.75 * 1024 * 1024

/** By content and not by name: a provider refuses a mislabelled image, and with it every later request. */
const SIGNATURES: [mime: string, hex: RegExp][] = [
  ['image/png', /^89504e470d0a1a0a/],
  ['image/jpeg', /^ffd8ff/],
  ['image/gif', /^474946383[79]61/],
  ['image/webp', /^52494646.{8}57454250/],
]

export function imageType(start: Buffer): string | undefined {
  const hex = start.toString('hex', 0, 12)
  return SIGNATURES.find(([, signature]) => signature.test(hex))?.[0]
}

export function checkImageSize(name: string, size: number): void {
  if (size > MAX_IMAGE_BYTES)
    throw new Error(`${name} is larger than the limit of 3.75 MiB for an image. Scale it down.`)
}

export const asAttachment = (mime: string, bytes: Buffer, filename?: string): Attachment => ({
  mime,
  url: `data:${mime};base64,${bytes.toString('base64')}`,
  filename,
})
