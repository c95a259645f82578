import { STATUS_CODES } from 'node:http'
import { withoutSecrets } from '../common/secrets.ts'
import { type ErrorKind, messageOf, TillerError } from '../protocol/errors.ts'
import type { ErrorBody } from '../protocol/http/shapes.ts'

const STATUS_OF: Partial<Record<ErrorKind, number>> = {
  invalid: 400,
  config: 400,
  not_found: 404,
  conflict: 409,
  unreachable: 503,
}

export function refusal(status: number, message: string, code?: string): Response {
  const name = (STATUS_CODES[status] ?? 'Error').replaceAll(' ', '')
  const body: ErrorBody = { name, message: withoutSecrets(message), status, code }
  return Response.json(body, { status })
}

export function failure(error: unknown): Response {
  if (!(error instanceof TillerError)) return refusal(500, messageOf(error))
  return refusal(error.code === 'too_large' ? 413 : (STATUS_OF[error.kind] ?? 500), error.message, error.code)
}
