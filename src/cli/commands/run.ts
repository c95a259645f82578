import { fstatSync } from 'node:fs'
import { type Command, Option } from 'commander'
import { TillerError } from '../../protocol/errors.ts'
import { MAX_PROMPT_CHARS } from '../../protocol/limits.ts'
import { chooseSession } from '../choose-session.ts'
import { EXIT } from '../exit.ts'
import type { SessionFlags } from '../flags.ts'
import { warnOfWithheld } from '../output.ts'

interface RunFlags extends SessionFlags {
  format: 'text' | 'json'
}

async function pipedInput(): Promise<string> {
  if (fstatSync(0).isCharacterDevice()) return ''
  let text = ''
  for await (const chunk of process.stdin.setEncoding('utf8')) {
    text += chunk
    if (text.length > MAX_PROMPT_CHARS) {
      throw new TillerError(
        'invalid',
        `Standard input is longer than the limit of ${MAX_PROMPT_CHARS.toLocaleString('en')} characters.`,
      )
    }
  }
  return text.replaceAll('\r\n', '\n').trim()
}

async function run(words: string[], flags: RunFlags): Promise<void> {
  const [{ openProject }, { hostRuntime }, { runOneTurn }, { jsonReporter, textReporter }] = await Promise.all([
    import('../project.ts'),
    import('../host.ts'),
    import('../headless/one-turn.ts'),
    import('../headless/reporters.ts'),
  ])
  const project = await openProject(flags)
  const prompt = [words.join(' ').trim(), await pipedInput()].filter(Boolean).join('\n\n')
  if (!prompt) throw new TillerError('invalid', 'Give a prompt, as an argument or on standard input: tiller run "…"')
  warnOfWithheld(project)

  const runtime = hostRuntime(project, { attended: false })
  const stop = (): void => void runtime.close()
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, stop)
  process.stdout.on('error', stop)
  try {
    const sessionID = await chooseSession(runtime, flags)
    await runtime.send('model.current', { sessionID })
    const outcome = await runOneTurn(
      runtime,
      sessionID,
      prompt,
      flags.format === 'json' ? jsonReporter(sessionID) : textReporter(),
    )
    process.exitCode = outcome === 'completed' ? EXIT.done : outcome === 'cancelled' ? EXIT.cancelled : EXIT.failed
  } finally {
    await runtime.close()
  }
}

export function register(program: Command): void {
  program
    .command('run')
    .description('run one turn without the TUI; piped input is added to the prompt')
    .argument('[prompt...]')
    .addOption(new Option('--format <format>', 'what to print').choices(['text', 'json']).default('text'))
    .action((words: string[], _: unknown, command: Command) => run(words, command.optsWithGlobals()))
}
