import { spanTotals } from '../../common/profiler.ts'

/** The spans measured so far, or nothing when there are none. */
export function profileSummary(): string {
  if (spanTotals.size === 0) return ''
  const line = (name: string, ...cells: string[]): string =>
    `${name.padEnd(30)}${cells.map((cell) => cell.padStart(10)).join('')}\n`
  const rows = [...spanTotals].map(([name, { count, totalMs, maxMs }]) =>
    line(name, String(count), totalMs.toFixed(1), maxMs.toFixed(1)),
  )
  return `Profile. Spans nest and overlap, so they do not add up to the wall time.\n${line('span', 'count', 'total ms', 'max ms')}${rows.join('')}`
}
