import { readdirSync, readFileSync } from 'node:fs'

const TICK_MS = 10

function readProcess(pid) {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8')
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
    // User and system time, of the process and of the children that it has waited for.
    const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0)
    const kiB = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0)
    return [{ pid: Number(pid), parent: Number(fields[1]), ticks, kiB }]
  } catch {
    // It ended after it was listed.
    return []
  }
}

/** CPU time so far, and resident memory now, of a process and its descendants. */
export function usageOf(root) {
  const all = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap(readProcess)
  const tree = all.filter(({ pid }) => pid === root)
  for (const { pid } of tree) tree.push(...all.filter(({ parent }) => parent === pid))
  const total = (field) => tree.reduce((sum, member) => sum + member[field], 0)
  return { cpuMs: total('ticks') * TICK_MS, memoryMiB: total('kiB') / 1024 }
}
