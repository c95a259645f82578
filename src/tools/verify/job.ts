import { cutMiddle, plural } from '../../common/text.ts'
import { readRevision } from '../../process/revision.ts'
import type { Job, ToolContext, ToolResult } from '../../protocol/tool.ts'
import type { Envelope, Verification } from '../../protocol/verification.ts'
import type { Shell } from '../shell/shell.ts'
import type { Check } from './checks.ts'

const CHECK_TIMEOUT_MS = 30 * 60_000
/** Output matters when a check fails. Of one that passed, the closing counts are enough. */
const PASSED_OUTPUT_CHARS = 600

interface Finished {
  envelope: Envelope
  result: ToolResult
}

function sectionOf({ envelope: { kind, command, exitCode, durationMs }, result }: Finished): string {
  const heading = `${kind}: ${command} (${result.summary}, ${(durationMs / 1000).toFixed(1)}s)`
  // The shell's own words for a timeout advise options that this tool does not have.
  const output = result.record?.timedOut ? result.text.replace(/\[[^\n]*\]$/, '') : result.text
  return `${heading}\n${exitCode === 0 ? cutMiddle(output, PASSED_OUTPUT_CHARS) : output}`.trimEnd()
}

function resultOf(finished: Finished[], planned: number): ToolResult {
  const envelopes = finished.map(({ envelope }) => envelope)
  const passes = envelopes.filter(({ exitCode }) => exitCode === 0).length
  const record: Verification = { passed: passes === planned, envelopes }
  const summary = `${passes} of ${plural(planned, 'check')} passed`
  const text = [`${record.passed ? 'Passed' : 'Not passed'}: ${summary}.`, ...finished.map(sectionOf)].join('\n\n')
  return { text, summary, record, ...(!record.passed && { outcome: 'error' }) }
}

/** Runs the checks one after another. A failure does not stop the rest, so one call shows all that is wrong. */
export function startChecks(
  checks: Check[],
  shell: Shell,
  env: NodeJS.ProcessEnv,
  { session, progress }: Pick<ToolContext, 'session' | 'progress'>,
): Job {
  const finished: Finished[] = []
  let running: Job | undefined
  let stopped = false

  async function runAll(): Promise<ToolResult> {
    let before = await readRevision(session.directory, env)
    for (const check of checks) {
      if (stopped) break
      const started = performance.now()
      running = shell.start(check.command, { session, timeoutMs: CHECK_TIMEOUT_MS, progress })
      const result = await running.done
      running = undefined
      const durationMs = Math.round(performance.now() - started)
      const after = await readRevision(session.directory, env)
      const clean = Boolean(before?.clean && after?.clean && before.commit === after.commit)
      const exitCode = typeof result.record?.exitCode === 'number' ? result.record.exitCode : null
      finished.push({ result, envelope: { ...check, exitCode, durationMs, commit: before?.commit ?? null, clean } })
      before = after
    }
    return resultOf(finished, checks.length)
  }

  let reported = 0
  return {
    kind: 'check',
    title: checks.map(({ command }) => command).join('; '),
    done: runAll(),
    read() {
      const sections = finished.slice(reported).map(sectionOf)
      reported = finished.length
      return [...sections, running?.read()].filter(Boolean).join('\n\n')
    },
    stop() {
      stopped = true
      running?.stop()
    },
  }
}
