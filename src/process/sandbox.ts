// Confines a command with the operating system: bubblewrap on Linux, Seatbelt on macOS.
import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { isInside, realPath } from '../common/paths.ts'
import type { Project } from '../protocol/project.ts'
import { findProgram } from './find-program.ts'
import { runCommand } from './run.ts'

export interface Confinement {
  /** Where the command runs, and under `workspace-write` the folder that it may change. */
  directory: string
  /** A folder for temporary files, which is always writable. */
  scratch: string
  /** Stays readable although it is among Tiller's data. */
  output: string
}

const SEATBELT = '/usr/bin/sandbox-exec'
const PROBE_TIMEOUT_MS = 10_000
const HOME_SECRETS = ['.ssh', '.aws', '.gnupg', '.kube', '.docker', '.config/gh', '.netrc', '.git-credentials']
/** What is written here would later run outside the sandbox. */
const KEPT_READ_ONLY = ['.git', '.tiller', 'tiller.json', 'tiller.jsonc', '.mcp.json']

const hiddenPaths = ({ paths }: Project): string[] =>
  [paths.config, paths.data, ...HOME_SECRETS.map((name) => join(paths.home, name))].map(realPath).filter(existsSync)

function bubblewrap(project: Project, { directory, scratch, output }: Confinement): string[] {
  const same = (option: string, path: string): string[] => [option, path, path]
  const hide = (path: string): string[] =>
    statSync(path).isDirectory() ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path]
  const hidden = hiddenPaths(project)
  // /tmp and /run are replaced because their sockets (tmux, Docker, D-Bus) lead out of any sandbox.
  const neighbours = [directory, project.root].flatMap((path) => /^\/(tmp|run)\/[^/]+/.exec(path)?.[0] ?? [])
  return [
    findProgram('bwrap', project.env) ?? 'bwrap',
    ...['--unshare-all', '--die-with-parent', '--cap-drop', 'ALL', ...same('--ro-bind', '/')],
    ...['--dev', '/dev', '--proc', '/proc', '--tmpfs', '/run', '--bind', scratch, '/tmp', '--setenv', 'TMPDIR', '/tmp'],
    ...['/run/current-system', ...neighbours].flatMap((path) => same('--ro-bind-try', path)),
    ...hidden.filter((path) => !isInside(directory, path)).flatMap(hide),
    ...same(project.config.sandbox === 'workspace-write' ? '--bind' : '--ro-bind', directory),
    ...KEPT_READ_ONLY.flatMap((name) => same('--ro-bind-try', realPath(join(directory, name)))),
    ...hidden.filter((path) => isInside(directory, path)).flatMap(hide),
    ...same('--ro-bind-try', output),
    ...['--chdir', directory, '--'],
  ]
}

function seatbelt(project: Project, { directory, scratch, output }: Confinement): string[] {
  const under = (paths: string[]): string => paths.map((path) => `(subpath ${JSON.stringify(path)})`).join(' ')
  const hidden = hiddenPaths(project).filter((path) => !isInside(path, directory))
  // The last rule that matches decides.
  const profile = [
    '(version 1) (allow default) (deny network*) (deny file-write*) (deny appleevent-send) (deny lsopen)',
    project.config.sandbox === 'workspace-write' ? `(allow file-write* ${under([directory])})` : '',
    `(deny file-write* ${under(KEPT_READ_ONLY.map((name) => join(directory, name)))})`,
    hidden.length > 0 ? `(deny file-read-data file-write* ${under(hidden)})` : '',
    `(allow file-read-data ${under([scratch, output].map(realPath))})`,
    `(allow file-write* ${under([realPath(scratch), '/dev/fd'])} (literal "/dev/null"))`,
  ]
  return [SEATBELT, '-p', profile.join('\n'), '/usr/bin/env', `TMPDIR=${scratch}`]
}

/** The words to put before a command in order to confine it. */
export const sandboxPrefix = (project: Project, confinement: Confinement): string[] =>
  (process.platform === 'darwin' ? seatbelt : bubblewrap)(project, confinement)

/** Tries the sandbox, and says why it cannot be had here; `undefined` when it can. */
export async function sandboxProblem(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const onMac = process.platform === 'darwin'
  if (!onMac && process.platform !== 'linux') return `there is no sandbox for ${process.platform}`
  const program = onMac ? [SEATBELT].find(existsSync) : findProgram('bwrap', env)
  if (!program) return onMac ? `${SEATBELT} is missing` : 'bubblewrap (bwrap) is not installed'
  const options = onMac
    ? ['-p', '(version 1) (allow default)']
    : ['--unshare-all', '--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc']
  const probe = await runCommand(program, [...options, '/bin/sh', '-c', ':'], {
    cwd: '/',
    env,
    timeoutMs: PROBE_TIMEOUT_MS,
  })
  return probe.exitCode === 0
    ? undefined
    : `${program} does not work here (${probe.stderr.trim() || 'no reason given'})`
}
