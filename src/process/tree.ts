import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

const GRACE_MS = 1000
const POLL_MS = 25

interface Running {
  pid: number
  parent: number
  group: number
  session?: number
}

/** False when the group has no process left. Signal 0 only asks. */
export function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal)
  } catch {
    return false
  }
}

function statusFromProc(pid: string): string {
  try {
    return readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/ \(.*\)/s, '')
  } catch {
    // It has ended since the folder was listed.
    return ''
  }
}

function runningProcesses(): Running[] {
  // Slim Linux images have no `ps`.
  const lines =
    process.platform === 'linux'
      ? readdirSync('/proc').filter(Number).map(statusFromProc)
      : execFileSync('/bin/ps', ['-A', '-o', 'pid=,state=,ppid=,pgid='], { encoding: 'utf8' }).split('\n')
  return lines.flatMap((line) => {
    const [pid, state, parent, group, session] = line.trim().split(/\s+/)
    if (!state || state.startsWith('Z')) return []
    return { pid: Number(pid), parent: Number(parent), group: Number(group), session: Number(session) }
  })
}

/** The leader's group, and those that its descendants have made for themselves. */
function groupsUnder(leader: number): Set<number> {
  const all = runningProcesses()
  const tree = new Set(all.filter(({ group, session }) => group === leader || session === leader))
  for (const member of tree) {
    for (const other of all) if (other.parent === member.pid) tree.add(other)
  }
  return new Set([leader, ...[...tree].map(({ group }) => group)])
}

/** Ends a process that leads a group, and all it has started: SIGTERM first, and SIGKILL after a second. */
export async function endTree(leader: number): Promise<void> {
  if (!signalGroup(leader, 0)) return
  const groups = groupsUnder(leader)
  for (const group of groups) signalGroup(group, 'SIGTERM')
  const deadline = performance.now() + GRACE_MS
  do {
    await sleep(POLL_MS)
    if (!runningProcesses().some(({ group }) => groups.has(group))) return
  } while (performance.now() < deadline)
  for (const group of groups) signalGroup(group, 'SIGKILL')
}
