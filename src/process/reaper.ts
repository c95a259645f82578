// Children have process groups of their own, so nothing ends them with Tiller unless this module does.
import { spawn } from 'node:child_process'
import type { Writable } from 'node:stream'
import { signalGroup } from './tree.ts'

/** Each line lists the live groups. The input ends when Tiller does, even by SIGKILL, which no handler sees. */
const WATCHER = 'while read -r line; do groups=$line; done; for group in $groups; do kill -s KILL -- "-$group"; done'
const SWEEP_MS = 1000

const groups = new Set<number>()
let watcher: Writable | undefined

function startWatcher(): Writable {
  const child = spawn('/bin/sh', ['-c', WATCHER], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  })
  // Without the watcher, the exit handler still covers every orderly end.
  child.on('error', () => {}).unref()
  child.stdin.on('error', () => {})
  process.once('exit', () => {
    for (const group of groups) signalGroup(group, 'SIGKILL')
  })
  return child.stdin
}

/** Starting the watcher takes a moment, during which a child that was already running would be unwatched. */
export function prepareReaper(): void {
  watcher ??= startWatcher()
}

function tellWatcher(): void {
  watcher?.write(`${[...groups].join(' ')}\n`)
}

/** Its number may be given to another program, so a group is forgotten as soon as it is empty. */
function forgetWhenEmpty(group: number): void {
  if (signalGroup(group, 0)) {
    setTimeout(forgetWhenEmpty, SWEEP_MS, group).unref()
    return
  }
  groups.delete(group)
  tellWatcher()
}

/** Kills whatever is left of the group when Tiller ends. */
export function reapOnExit(group: number, leaderExited: Promise<unknown>): void {
  groups.add(group)
  tellWatcher()
  void leaderExited.then(() => forgetWhenEmpty(group))
}
