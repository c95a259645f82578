import { realpath } from 'node:fs/promises'
import { resolve } from 'node:path'
import * as z from 'zod'
import { unlessAborted } from '../common/abort.ts'
import { listDiagnostics } from '../common/diagnostics.ts'
import { withoutSecrets } from '../common/secrets.ts'
import type { CallInfo, Feature } from '../protocol/feature.ts'
import type { Policy } from '../protocol/permission.ts'
import type { Project } from '../protocol/project.ts'
import type { Session } from '../protocol/session.ts'
import type { ServerPool } from './pool.ts'

const EDIT_WAIT_MS = 3000
/** Prewarming comes after the first frame. */
const PREWARM_DELAY_MS = 300
const MAX_ERRORS = 20
const MAX_FILES = 10

const FileInput = z.object({ filePath: z.string() })

function editedFiles({ tool, input }: CallInfo): string[] {
  if (tool === 'edit' || tool === 'write') return [FileInput.parse(input).filePath]
  if (tool !== 'apply_patch') return []
  const patch = Object.values(input ?? {}).join('\n')
  const headers = patch.matchAll(/^\*\*\* (?:Add File|Update File|Move to): (.+)$/gm)
  return [...headers].map(([, path = '']) => path.trim()).slice(0, MAX_FILES)
}

/** Resolves to nothing when time is up, or as soon as a steer is waiting. */
async function briefly(report: Promise<string>, session: Session): Promise<string | undefined> {
  const enough = new AbortController()
  const giveWayToSteer = (): void => {
    if (session.state.pending.length > 0) enough.abort()
  }
  const unsubscribe = session.subscribe(giveWayToSteer)
  const timer = setTimeout(() => enough.abort(), EDIT_WAIT_MS)
  giveWayToSteer()
  const text = await unlessAborted(report, enough.signal).catch(() => undefined)
  clearTimeout(timer)
  unsubscribe()
  return text
}

/** Adds a language server's errors to the result of an edit, and looks after the servers' lives. */
export function editDiagnostics(pool: ServerPool, project: Project, policy: Policy): Feature {
  /** The call that last edited each file. */
  const editors = new Map<string, string>()

  async function errorsAfter(call: CallInfo, files: string[], session: Session, signal: AbortSignal): Promise<string> {
    const { directory, readOnly } = session
    const mayShow = await policy.readFilter(directory, { tool: 'lsp', directory, readOnly })
    const reports = await Promise.allSettled(
      files.map(async (file) => {
        const path = await realpath(resolve(directory, file))
        if (!mayShow(path)) return []
        editors.set(path, call.partID)
        return (await pool.serverFor(path, directory)).diagnostics(path, signal)
      }),
    )
    // Most files have no server, and the edit has succeeded whatever became of one.
    const errors = reports
      .flatMap((report) => (report.status === 'fulfilled' ? report.value : []))
      .filter(({ severity, path }) => severity === 'error' && editors.get(path) === call.partID)
    return errors.length > 0 ? `The language server reports:\n${listDiagnostics(errors, directory, MAX_ERRORS)}` : ''
  }

  return {
    name: 'lsp',
    sessionOpened(session) {
      if (!project.config.lsp?.prewarm || session.parent || policy.denies('lsp')) return
      setTimeout(() => pool.prewarm(session.directory), PREWARM_DELAY_MS).unref()
    },
    async afterTool(call, result, session, signal) {
      const files = result.outcome ? [] : editedFiles(call)
      if (files.length === 0 || policy.denies('lsp') || (await session.model()).toolProfile === 'core') return result
      const generation = session.state.turn?.generation
      const report = errorsAfter(call, files, session, signal)
      const text = await briefly(report, session)
      if (text !== undefined) return text ? { ...result, text: `${result.text}\n\n${text}` } : result
      const tellLate = (late: string): void => {
        if (late && session.state.turn?.generation === generation) session.note(withoutSecrets(late))
      }
      report.then(tellLate).catch(() => {})
      return result
    },
    async sessionClosing({ directory }) {
      if (directory !== project.directory) await pool.release(directory)
    },
    close: () => pool.close(),
  }
}
