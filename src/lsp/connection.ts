import { basename } from 'node:path'
import { pathToFileURL } from 'node:url'
import {
  CancellationTokenSource,
  createMessageConnection,
  type MessageConnection,
  ResponseError,
  StreamMessageReader,
  StreamMessageWriter,
} from 'vscode-jsonrpc/node'
import type { ClientCapabilities, ConfigurationParams, InitializeResult } from 'vscode-languageserver-protocol'
import { unlessAborted } from '../common/abort.ts'
import type { Service } from '../process/service.ts'
import { messageOf } from '../protocol/errors.ts'

const ANSWER_SECONDS = 30

const CAPABILITIES: ClientCapabilities = {
  workspace: { configuration: true, didChangeWatchedFiles: {} },
  textDocument: {
    definition: {},
    references: {},
    hover: { contentFormat: ['plaintext', 'markdown'] },
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
    publishDiagnostics: { versionSupport: true },
    diagnostic: {},
  },
}

/** JSON-RPC with a server that may hang or end at any time. */
export class Connection {
  readonly rpc: MessageConnection
  /** Aborts when the server has ended. */
  private readonly gone = new AbortController()

  constructor(
    readonly name: string,
    readonly service: Service,
  ) {
    // A write fails only when the server has ended. The library would leave that rejection unhandled.
    const writer = new StreamMessageWriter(service.stdin)
    const write = writer.write.bind(writer)
    writer.write = (message) => write(message).catch(() => {})
    this.rpc = createMessageConnection(new StreamMessageReader(service.stdout), writer)
    this.rpc.onRequest('workspace/configuration', ({ items }: ConfigurationParams) => items.map(() => null))
    this.rpc.onRequest('client/registerCapability', () => null)
    this.rpc.listen()
    void service.ended.then((ending) => {
      this.gone.abort(new Error(`The ${name} server stopped: ${ending}`))
      this.rpc.dispose()
    })
  }

  async initialize(directory: string, initializationOptions?: object): Promise<InitializeResult> {
    const uri = pathToFileURL(directory).href
    const result = await this.request<InitializeResult>('initialize', {
      processId: process.pid,
      clientInfo: { name: 'tiller' },
      rootUri: uri,
      workspaceFolders: [{ uri, name: basename(directory) }],
      capabilities: CAPABILITIES,
      initializationOptions,
    })
    this.notify('initialized', {})
    this.notify('workspace/didChangeConfiguration', { settings: {} })
    return result
  }

  notify(method: string, params: object): void {
    try {
      void this.rpc.sendNotification(method, params)
    } catch {
      // The server has ended, and the next request says how.
    }
  }

  async request<Result>(method: string, params: object, signal?: AbortSignal): Promise<Result> {
    const cancellation = new CancellationTokenSource()
    const send = async (): Promise<Result> => {
      try {
        return await this.rpc.sendRequest<Result>(method, params, cancellation.token)
      } catch (error) {
        if (!(error instanceof ResponseError)) await this.service.ended
        throw new Error(`The ${this.name} server could not answer: ${messageOf(error)}`)
      }
    }
    return this.wait(send(), signal).catch((error: unknown) => {
      if (!this.gone.signal.aborted) cancellation.cancel()
      throw error
    })
  }

  /** Waits for something from the server, but not past its end, `signal` or the time limit. */
  async wait<Result>(answer: Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const late = new AbortController()
    const message = `The ${this.name} server did not answer within ${ANSWER_SECONDS} seconds.`
    const timer = setTimeout(() => late.abort(new Error(message)), ANSWER_SECONDS * 1000).unref()
    const signals = [this.gone.signal, late.signal, ...(signal ? [signal] : [])]
    return unlessAborted(answer, AbortSignal.any(signals)).finally(() => clearTimeout(timer))
  }
}
