// Loaded only when a proxy variable is set.
import type { Agent, AgentOptions, ClientRequest } from 'node:http'
import { HttpProxyAgent } from 'http-proxy-agent'
import { HttpsProxyAgent } from 'https-proxy-agent'
import { getProxyForUrl } from 'proxy-from-env'
import { registerSecret } from '../common/secrets.ts'
import { codeOf, TillerError } from '../protocol/errors.ts'
import { Failure, failureOf } from './failure.ts'

/** What the two libraries' agents have in common. */
type ConnectingAgent = Agent & Pick<HttpsProxyAgent<string>, 'connect' | 'connectOpts'>

/** The proxy that one variable names. Its failures are told apart from the provider's. */
export class ProxyServer {
  readonly agent: Agent

  constructor(
    private readonly variable: string,
    target: URL,
    options: AgentOptions,
  ) {
    const ProxyAgent = target.protocol === 'https:' ? HttpsProxyAgent : HttpProxyAgent
    const agent: ConnectingAgent = new ProxyAgent(addressIn(variable), options)
    const connect = agent.connect.bind(agent)
    // The library would keep connecting for a request that has failed, and that would keep Tiller from exiting.
    agent.connect = (request, to) => {
      const failed = new AbortController()
      request.once('error', () => failed.abort())
      agent.connectOpts.signal = failed.signal
      return connect(request, to)
    }
    this.agent = agent
  }

  /** A request hears of neither its timeout nor its signal until it has a socket, which a proxy can withhold. */
  watch(request: ClientRequest, stallMs: number, signal?: AbortSignal): void {
    const fail = (error: unknown): unknown => request.emit('error', error)
    const abort = (): unknown => fail(signal?.reason)
    const timer = setTimeout(fail, stallMs, this.failure(`did not answer in ${stallMs / 1000} s`))
    const stopWatching = (): void => {
      clearTimeout(timer)
      signal?.removeEventListener('abort', abort)
    }
    signal?.addEventListener('abort', abort)
    request.once('socket', stopWatching).once('error', stopWatching)
    // Plain HTTP needs no tunnel, and so has no status here.
    request.once('proxyConnect', ({ statusCode = 200 }: { statusCode?: number }) => {
      if (statusCode !== 200) fail(this.refusal(statusCode))
    })
  }

  refusal(status: number): Failure {
    return this.failure('refused the connection', { status })
  }

  /** Only the proxy is looked up and connected to, so a failure of that is its own. */
  blame(error: unknown): unknown {
    return failureOf(error).foundNoServer ? this.failure('cannot be reached', { code: codeOf(error) }) : error
  }

  private failure(what: string, details?: Failure['details']): Failure {
    return new Failure(`the proxy ${what}`, { ...details, proxy: this.variable })
  }
}

function addressIn(variable: string): URL {
  const given = process.env[variable]?.trim() ?? ''
  const url = URL.parse(given.includes('://') ? given : `http://${given}`)
  // The value is not quoted, since it may hold a password.
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new TillerError('config', `${variable} must be the http:// or https:// address of a proxy.`)
  }
  registerSecret(url.password)
  return url
}

/** The library is asked only about NO_PROXY: it would take an address without a scheme to mean TLS. */
export const proxyFor = (variable: string, target: URL, options: AgentOptions): ProxyServer | undefined =>
  getProxyForUrl(target.href) ? new ProxyServer(variable, target, options) : undefined
