import { existsSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod'
import { parseJsonc, readUserText } from '../../common/files.ts'
import type { Config } from '../../protocol/config.ts'
import { validate } from '../../protocol/validation.ts'
import { CheckKind, type Envelope } from '../../protocol/verification.ts'

export type Check = Pick<Envelope, 'kind' | 'command' | 'chosenBy'>

const Package = z.object({
  packageManager: z.string().optional(),
  scripts: z.record(z.string(), z.unknown()).optional(),
})
const SCRIPT_NAMES: Record<CheckKind, string[]> = {
  typecheck: ['typecheck', 'type-check', 'check-types', 'check:types', 'tsc'],
  lint: ['lint'],
  test: ['test'],
}
const LOCK_FILES = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun', 'bun.lockb': 'bun' }
const FIXED_CHECKS: Check[] = [
  { chosenBy: 'Cargo.toml', kind: 'typecheck', command: 'cargo check' },
  { chosenBy: 'Cargo.toml', kind: 'test', command: 'cargo test' },
  { chosenBy: 'go.mod', kind: 'lint', command: 'go vet ./...' },
  { chosenBy: 'go.mod', kind: 'test', command: 'go test ./...' },
]

function packageChecks(directory: string): Check[] {
  const path = join(directory, 'package.json')
  const { scripts = {}, packageManager = '' } = validate(Package, parseJsonc(readUserText(path) ?? '{}', path), path)
  const locked = Object.entries(LOCK_FILES).find(([file]) => existsSync(join(directory, file)))?.[1]
  const manager = /^(npm|pnpm|yarn|bun)@/.exec(packageManager)?.[1] ?? locked ?? 'npm'
  // `npm init` writes a test script that only complains.
  const isReal = (script: unknown): boolean => typeof script === 'string' && !/^\s*$|no test specified/.test(script)
  return CheckKind.options.flatMap((kind) => {
    const name = SCRIPT_NAMES[kind].find((candidate) => isReal(scripts[candidate]))
    if (!name) return []
    const command = name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`
    return { kind, command, chosenBy: 'package.json' }
  })
}

function pytestFilesIn(directory: string, folder: string): string[] {
  if (!statSync(join(directory, folder), { throwIfNoEntry: false })?.isDirectory()) return []
  const names = readdirSync(join(directory, folder))
  return names.filter((name) => /^(pytest\.ini|(conftest|test_.*|.*_test)\.py)$/.test(name)).map((n) => join(folder, n))
}

function pytestChecks(directory: string): Check[] {
  const chosenBy =
    ['pyproject.toml', 'setup.cfg', 'tox.ini'].find((file) =>
      readUserText(join(directory, file))?.includes('pytest'),
    ) ?? ['.', 'tests', 'test'].flatMap((folder) => pytestFilesIn(directory, folder))[0]
  if (!chosenBy) return []
  const python = existsSync(join(directory, '.venv/bin/python')) ? '.venv/bin/python' : 'python3'
  // Without caches, since a run that leaves files behind was not on a clean tree.
  return [{ kind: 'test', command: `${python} -B -m pytest -p no:cacheprovider`, chosenBy }]
}

/** Quick kinds first. A configured command replaces those found for its kind, and an empty one turns the kind off. */
export function findChecks(directory: string, configured: Config['verify'] = {}): Check[] {
  const found = [
    ...packageChecks(directory),
    ...FIXED_CHECKS.filter(({ chosenBy }) => existsSync(join(directory, chosenBy))),
    ...pytestChecks(directory),
  ]
  return CheckKind.options.flatMap((kind) => {
    const command = configured[kind]?.trim()
    if (command === undefined) return found.filter((check) => check.kind === kind)
    return command ? [{ kind, command, chosenBy: 'config' }] : []
  })
}
