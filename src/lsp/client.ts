import type { FullDocumentDiagnosticReport, Hover } from 'vscode-languageserver-protocol'
import { startService } from '../process/service.ts'
import type { LanguageServer, Place } from '../protocol/code.ts'
import { initializationOptionsOf, languageOf } from './catalog.ts'
import { Connection } from './connection.ts'
import { Documents, uriOf } from './documents.ts'
import { diagnosticsOf, hoverText, type Locations, placesOf, type Symbols, symbolsOf } from './shapes.ts'

const MAX_CANDIDATES = 50

export interface LanguageClient extends LanguageServer {
  ended: Promise<string>
  stop(): Promise<void>
}

const at = ({ line, column }: Place): object => ({ position: { line: line - 1, character: column - 1 } })

/** Resolves once the process runs, so that it can be stopped while it is still initializing. */
export async function startClient(
  name: string,
  command: string[],
  directory: string,
  env: NodeJS.ProcessEnv,
): Promise<LanguageClient> {
  const service = await startService(command, directory, env)
  const connection = new Connection(name, service)
  const documents = new Documents(connection)
  const initialized = connection.initialize(directory, initializationOptionsOf(command))
  initialized.catch(() => service.stop())

  async function ask<Result>(
    method: string,
    path: string,
    params: object,
    signal: AbortSignal,
    others?: string[],
  ): Promise<Result> {
    await connection.wait(initialized, signal)
    documents.sync(path, others)
    return connection.request(`textDocument/${method}`, { textDocument: { uri: uriOf(path) }, ...params }, signal)
  }

  return {
    name,
    ended: service.ended,
    stop: service.stop,
    definitions: async (place, signal) => placesOf(await ask<Locations>('definition', place.path, at(place), signal)),
    async references(place, candidates, signal) {
      const params = { ...at(place), context: { includeDeclaration: true } }
      const ownKind = candidates.filter((path) => languageOf(path) === languageOf(place.path)).slice(0, MAX_CANDIDATES)
      return placesOf(await ask<Locations>('references', place.path, params, signal, ownKind))
    },
    hover: async (place, signal) => hoverText(await ask<Hover | null>('hover', place.path, at(place), signal)),
    symbols: async (path, signal) => symbolsOf(path, await ask<Symbols>('documentSymbol', path, {}, signal)),
    async diagnostics(path, signal) {
      await connection.wait(initialized, signal)
      const found =
        (await documents.published(documents.sync(path), signal)) ??
        (await ask<FullDocumentDiagnosticReport | null>('diagnostic', path, {}, signal))?.items
      return diagnosticsOf(path, found ?? [])
    },
  }
}
