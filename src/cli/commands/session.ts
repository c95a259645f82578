import { type Command, Option } from 'commander'
import { oneLine, printable } from '../../common/text.ts'
import type { Runtime } from '../../protocol/runtime.ts'
import type { SessionInfo } from '../../protocol/state.ts'
import { print, say } from '../output.ts'

async function printFrom(command: Command, produce: (runtime: Runtime) => Promise<string>): Promise<void> {
  const [{ openProject }, { hostRuntime }] = await Promise.all([import('../project.ts'), import('../host.ts')])
  const runtime = hostRuntime(await openProject(command.optsWithGlobals()), { attended: false })
  try {
    const text = await produce(runtime)
    if (text) print((process.stdout.isTTY ? printable(text) : text).trimEnd())
  } finally {
    await runtime.close()
  }
}

function describe({ id, title, time }: SessionInfo): string {
  return `${id}  ${new Date(time.updated).toLocaleString('sv').slice(0, 16)}  ${oneLine(title, 60)}`
}

const choice = (flag: string, choices: [string, ...string[]]): Option =>
  new Option(flag, 'what to print').choices(choices).default(choices[0])

export function register(program: Command): void {
  const session = program.command('session').description("list, export, delete or replay this project's sessions")

  session
    .command('list')
    .description('list the sessions, latest first')
    .addOption(choice('--format <format>', ['text', 'json']))
    .action(({ format }: { format: string }, command: Command) =>
      printFrom(command, async (runtime) => {
        const all = await runtime.send('session.list', {})
        if (format === 'json') return JSON.stringify(all, null, 2)
        if (all.length === 0) say('This project has no sessions yet.')
        return all.flatMap((info) => (info.parentID ? [] : [describe(info)])).join('\n')
      }),
    )

  session
    .command('export <id>')
    .description('print a whole session')
    .addOption(choice('--format <format>', ['json', 'markdown']))
    .action((sessionID: string, { format }: { format: string }, command: Command) =>
      printFrom(command, async (runtime) => {
        const { exportAsJson, exportAsMarkdown } = await import('../../session/export.ts')
        const render = format === 'json' ? exportAsJson : exportAsMarkdown
        return render(
          await runtime.send('session.get', { sessionID }),
          await runtime.send('session.messages', { sessionID }),
        )
      }),
    )

  session
    .command('delete <id>')
    .description("delete a session and its subagents' sessions")
    .action((sessionID: string, _: unknown, command: Command) =>
      printFrom(command, async (runtime) => {
        await runtime.send('session.delete', { sessionID })
        return `Deleted ${sessionID}.`
      }),
    )

  session
    .command('replay <id>')
    .description("show where a session's time and bytes went, or export its events")
    .addOption(choice('--mode <mode>', ['summary', 'export']))
    .action((sessionID: string, { mode }: { mode: string }, command: Command) =>
      printFrom(command, async (runtime) => {
        const history = await runtime.send('session.history', { sessionID })
        if (mode === 'summary') return (await import('../../features/diagnostics/timeline.ts')).drawTimeline(history)
        const { replayExport } = await import('../../features/diagnostics/replay.ts')
        return JSON.stringify(replayExport(sessionID, history), null, 2)
      }),
    )
}
