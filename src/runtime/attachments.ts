import { readFileSync, statSync } from 'node:fs'
import { basename } from 'node:path'
import { fileURLToPath } from 'node:url'
import { messageOf, TillerError } from '../protocol/errors.ts'
import { MAX_ATTACHMENT_BYTES } from '../protocol/limits.ts'
import type { Attachment } from '../protocol/messages.ts'

const TOO_LARGE = `it is larger than the limit of ${MAX_ATTACHMENT_BYTES / 2 ** 20} MiB`

function contentOf(url: string): Buffer {
  if (url.startsWith('file:')) {
    const stats = statSync(fileURLToPath(url))
    if (!stats.isFile()) throw new Error('it is not a regular file')
    if (stats.size > MAX_ATTACHMENT_BYTES) throw new Error(TOO_LARGE)
    return readFileSync(fileURLToPath(url))
  }
  const [header] = /^data:[^,]*,/.exec(url) ?? []
  if (!header) throw new Error('it must be a data: or file: URL')
  const body = url.slice(header.length)
  const isBase64 = header.toLowerCase().endsWith(';base64,')
  // Node would skip what it cannot decode, and a broken image in history fails every later request.
  if (isBase64 && /[^\w+/=\s-]/.test(body)) throw new Error('its content is not valid base64')
  const content = isBase64 ? Buffer.from(body, 'base64') : Buffer.from(decodeURIComponent(body))
  if (content.length > MAX_ATTACHMENT_BYTES) throw new Error(TOO_LARGE)
  return content
}

/** The attachment as a base64 `data:` URL, so that a queued row keeps what the file held when it was sent. */
export function embed({ mime, url, filename }: Attachment): Attachment {
  try {
    const name = filename ?? (url.startsWith('file:') ? basename(fileURLToPath(url)) : undefined)
    return { mime, url: `data:${mime.split(/[;,]/)[0]};base64,${contentOf(url).toString('base64')}`, filename: name }
  } catch (error) {
    throw new TillerError('invalid', `url: cannot attach ${filename ?? 'the file'}: ${messageOf(error)}`)
  }
}
