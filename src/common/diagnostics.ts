import { relative } from 'node:path'
import type { Diagnostic } from '../protocol/code.ts'
import { oneLine } from './text.ts'

/** One line each, as a compiler prints them. */
export function listDiagnostics(diagnostics: Diagnostic[], directory: string, limit: number): string {
  const lines = diagnostics
    .slice(0, limit)
    .map(
      ({ path, line, column, severity, message }) =>
        `${relative(directory, path)}:${line}:${column} ${severity}: ${oneLine(message, 400)}`,
    )
  return [...lines, ...(diagnostics.length > limit ? [`… and ${diagnostics.length - limit} more`] : [])].join('\n')
}
