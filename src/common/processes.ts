import { codeOf } from '../protocol/errors.ts'

/** Another user's process counts too. */
export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return codeOf(error) === 'EPERM'
  }
}
