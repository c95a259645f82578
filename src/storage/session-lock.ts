// A process claims a session by creating a file named for itself, and holds it if no other live process has one.
// Nothing is ever taken over, so there is no race over a stale lock, and a dead process's claim is void at once.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { codeOf, TillerError } from '../protocol/errors.ts'

const CLAIM = /^lock\.(\d+)\.(\w+)$/

/** Tells a process from a later one with the same id, where the system can. `undefined` when it is gone. */
function birthOf(pid: number): string | undefined {
  try {
    if (process.platform !== 'linux') return process.kill(pid, 0) && 'unknown'
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8')
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
    return fields[0] === 'Z' ? undefined : fields[19]
  } catch (error) {
    return codeOf(error) === 'EPERM' ? 'unknown' : undefined
  }
}

function claimsOn(folder: string): { name: string; pid: number; live: boolean }[] {
  return readdirSync(folder).flatMap((name) => {
    const [, pid, birth] = CLAIM.exec(name) ?? []
    return pid ? [{ name, pid: Number(pid), live: birthOf(Number(pid)) === birth }] : []
  })
}

export const isHeld = (folder: string): boolean => claimsOn(folder).some(({ live }) => live)

/** Returns the function that lets go. */
export function lockSession(folder: string): () => void {
  const own = `lock.${process.pid}.${birthOf(process.pid)}`
  const release = (): void => rmSync(join(folder, own), { force: true })
  const heldBy = (pid: number): TillerError =>
    new TillerError(
      'conflict',
      `Session ${basename(folder)} is open in another Tiller (process ${pid}). Close that one, or start a new session.`,
      'session_locked',
    )

  mkdirSync(folder, { recursive: true, mode: 0o700 })
  try {
    writeFileSync(join(folder, own), '', { flag: 'wx' })
  } catch (error) {
    throw codeOf(error) === 'EEXIST' ? heldBy(process.pid) : error
  }
  for (const { name, pid, live } of claimsOn(folder)) {
    if (name === own) continue
    if (live) {
      release()
      throw heldBy(pid)
    }
    rmSync(join(folder, name), { force: true })
  }
  return release
}
