import { mkdirSync, mkdtempSync, rmdirSync } from 'node:fs'
import { join } from 'node:path'
import manifest from '../../../package.json' with { type: 'json' }
import { sandboxProblem } from '../../process/sandbox.ts'
import type { SandboxMode } from '../../protocol/config.ts'
import { messageOf } from '../../protocol/errors.ts'
import { type Finding, firstLineOf, ok, problem, warning } from './finding.ts'

export function checkNode(): Finding[] {
  const least = manifest.engines.node.replace('>=', '')
  const { node } = process.versions
  const isTooOld = node.localeCompare(least, 'en', { numeric: true }) < 0
  return [isTooOld ? problem(`${node} is too old.`, `Install Node ${least} or later.`) : ok(node)]
}

export function checkData(folder: string): Finding[] {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    rmdirSync(mkdtempSync(join(folder, 'doctor-')))
    return [ok(folder)]
  } catch (error) {
    const advice = 'Make the folder writable, or point XDG_DATA_HOME at another.'
    return [problem(`Sessions cannot be stored in ${folder}: ${messageOf(error)}`, advice)]
  }
}

export async function checkRipgrep(): Promise<Finding[]> {
  const version = await import('@vscode/ripgrep').then(
    ({ rgPath }) => firstLineOf(rgPath, ['--version']),
    () => undefined,
  )
  const advice = 'Install Tiller again on this machine, with its optional dependencies.'
  return [version ? ok(version) : warning('It does not run, so grep, glob and @ completion fail.', advice)]
}

export async function checkGit(): Promise<Finding[]> {
  const version = await firstLineOf('git', ['--version'])
  return [version ? ok(version) : warning('It is missing, so /undo and arenas do not work.', 'Install Git.')]
}

export async function checkSandbox(mode: SandboxMode = 'full-access'): Promise<Finding[]> {
  const obstacle = await sandboxProblem(process.env)
  const isUsed = mode !== 'full-access'
  if (!obstacle) return [ok(isUsed ? mode : 'available, and off; --sandbox workspace-write turns it on')]
  const remedy =
    process.platform === 'linux' ? 'Install bubblewrap and allow user namespaces' : 'Use Linux, WSL 2 or macOS'
  return isUsed
    ? [problem(`${mode} is chosen, but ${obstacle}.`, `${remedy}, or choose --sandbox full-access.`)]
    : [warning(`Commands cannot be confined: ${obstacle}.`, `${remedy}, if you want --sandbox.`)]
}
