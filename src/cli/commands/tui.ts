import type { Project } from '../../protocol/project.ts'
import { connectIfNeeded } from '../connect/index.ts'
import type { TuiFlags } from '../flags.ts'
import { openProject } from '../project.ts'
import { shellWord } from '../shell-word.ts'
import { type Connection, runTui, type Screen } from '../tui/run.ts'
import { settleTrust } from '../tui/trust.ts'

async function embed(project: Project, { port, ...flags }: TuiFlags, screen: Screen): Promise<Connection> {
  const { hostRuntime } = await import('../host.ts')
  const runtime = hostRuntime(project, { attended: true })
  const started = (): Promise<void> => runtime.wakeScheduled()
  if (port === undefined) return { runtime, started, close: () => runtime.close() }

  const { serveAlongside } = await import('../serving.ts')
  const server = await serveAlongside(runtime, project, port, flags)
  screen.print(`listening on ${server.url}${server.password ? `\npassword: ${server.password}` : ''}`)
  return { runtime, started, close: () => runtime.close().finally(() => server.close()) }
}

export async function startTui(prompt: string, flags: TuiFlags): Promise<void> {
  const project = await openProject(flags)
  // A stored session may have a model of its own.
  if (!flags.continue && flags.session === undefined) await connectIfNeeded(project)
  const code = await runTui({
    project,
    session: flags,
    prompt,
    resumeCommand: flags.dir ? `tiller --dir ${shellWord(flags.dir)}` : 'tiller',
    async connect(screen) {
      const trusted = await settleTrust(project, screen)
      return embed(trusted ? await openProject(flags) : project, flags, screen)
    },
  })
  process.exit(code)
}
