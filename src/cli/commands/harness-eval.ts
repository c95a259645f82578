import { rm } from 'node:fs/promises'
import type { Command } from 'commander'
import type { Host } from '../../evaluation/attempt.ts'
import { TillerError } from '../../protocol/errors.ts'
import { EXIT } from '../exit.ts'
import { type FormatFlags, formatOption, print, printResult, say } from '../output.ts'

const printJson = (value: object): void => print(JSON.stringify(value))

async function createHost(signal: AbortSignal): Promise<Host> {
  const [{ merge, parseLayer }, { pathsFor }] = await Promise.all([
    import('../../config/layers.ts'),
    import('../../config/paths.ts'),
  ])
  // Inside a Git hook these are set, and would point an attempt's Git commands at the user's repository.
  const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined }
  const inherited = parseLayer(process.env.TILLER_CONFIG_CONTENT ?? '', 'TILLER_CONFIG_CONTENT').settings
  return {
    command: process.argv.slice(0, 2),
    env,
    signal,
    envWith: (settings) => ({ ...env, TILLER_CONFIG_CONTENT: JSON.stringify(merge(inherited, settings)) }),
    forget: (directory) => rm(pathsFor(directory, env).project, { recursive: true, force: true }),
  }
}

async function run(path: string, _: unknown, command: Command): Promise<void> {
  const [flag] = Object.keys(command.optsWithGlobals())
  if (flag) throw new TillerError('invalid', `--${flag} does not apply here: the manifest alone defines an evaluation`)
  const [{ readManifest }, { capture }] = await Promise.all([
    import('../../evaluation/manifest.ts'),
    import('../../evaluation/capture.ts'),
  ])
  const experiment = readManifest(path)
  const interrupt = new AbortController()
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interrupt.abort())
  // With nobody left to read the records, further attempts would only cost money.
  process.stdout.on('error', () => interrupt.abort())
  const comparison = await capture(experiment, await createHost(interrupt.signal), { record: printJson, progress: say })
  say(comparison ? comparison.verdict.text : 'Interrupted. The cohort is incomplete and cannot be compared.')
  if (!comparison) process.exitCode = EXIT.cancelled
}

async function compare(path: string, baseline: string, candidate: string, flags: FormatFlags): Promise<void> {
  const [{ readCapture }, { compareRuns }, { formatComparison }] = await Promise.all([
    import('../../evaluation/runs.ts'),
    import('../../evaluation/compare.ts'),
    import('../../evaluation/table.ts'),
  ])
  const comparison = compareRuns(readCapture(path), baseline.normalize(), candidate.normalize())
  printResult(comparison, formatComparison(comparison), flags)
}

export function register(program: Command): void {
  const evaluation = program.command('harness-eval').description('find out whether a setting helps your model')
  evaluation
    .command('run')
    .description('run each task under both arms, and print one JSON record for each attempt')
    .argument('<manifest>', 'a JSON file with the model, two arms and the tasks')
    .action(run)
  evaluation
    .command('compare')
    .description('compare two arms of a finished run')
    .argument('<runs>', 'the file that `run` printed')
    .argument('<baseline>', "an arm's name")
    .argument('<candidate>', "the other arm's name")
    .addOption(formatOption())
    .action(compare)
}
