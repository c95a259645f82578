import { createHash, timingSafeEqual } from 'node:crypto'
import { isIPv6 } from 'node:net'
import { hostname as machineName, networkInterfaces } from 'node:os'
import type { MiddlewareHandler } from 'hono'
import { auth } from 'hono/utils/basic-auth'
import { USERNAME } from '../protocol/http/shapes.ts'
import { refusal } from './errors.ts'

export const inUrl = (host: string): string => (isIPv6(host) ? `[${host}]` : host)

export const isWildcard = (address: string): boolean => address === '0.0.0.0' || address === '::'

/** The names that this server goes by. Any port passes, since a tunnel changes it. */
function ownHosts(given: string[]): string[] {
  const addresses = (): string[] =>
    Object.values(networkInterfaces()).flatMap((list = []) => list.map((each) => each.address))
  const machine = given.some(isWildcard) ? [machineName(), ...addresses()] : []
  return ['localhost', '127.0.0.1', '::1', ...given, ...machine].map((host) => inUrl(host).toLowerCase())
}

/** Keeps web pages out: a rebound DNS name shows in `Host`, and another site in `Origin` or `Sec-Fetch-Site`. */
export function refuseForeigners(hosts: string[]): MiddlewareHandler {
  return async ({ req }, next) => {
    const host = req.header('host')?.toLowerCase() ?? ''
    if (!ownHosts(hosts).includes(host.replace(/:\d+$/, ''))) {
      return refusal(403, 'Host: this is not a name of this server. `tiller serve --allow-host` adds one.')
    }
    const origin = req.header('origin')?.toLowerCase() ?? `http://${host}`
    if (![`http://${host}`, `https://${host}`].includes(origin) || req.header('sec-fetch-site')?.endsWith('-site')) {
      return refusal(403, 'Origin: requests from other sites are refused.')
    }
    return next()
  }
}

export function requirePassword(password: string): MiddlewareHandler {
  // Digests have one length, so the comparison does not give away the password's.
  const digest = (user = '', secret = ''): Buffer => createHash('sha256').update(`${user}:${secret}`).digest()
  const expected = digest(USERNAME, password)
  return async ({ req }, next) => {
    const given = auth(req.raw)
    if (timingSafeEqual(digest(given?.username, given?.password), expected)) return next()
    const response = refusal(401, `The password is missing or wrong. Use HTTP Basic, with the user "${USERNAME}".`)
    response.headers.set('www-authenticate', 'Basic realm="Tiller", charset="UTF-8"')
    return response
  }
}
