export const profiling = process.env.TILLER_PROFILE === '1' || process.env.AX_CODE_PROFILE_NATIVE === '1'

export interface SpanTotal {
  count: number
  totalMs: number
  maxMs: number
}

export const spanTotals = new Map<string, SpanTotal>()

/** Runs `work` and, under profiling, adds its duration to the total of `name`. */
export async function span<Value>(name: string, work: () => Value | Promise<Value>): Promise<Value> {
  if (!profiling) return work()
  const start = performance.now()
  try {
    return await work()
  } finally {
    const elapsed = performance.now() - start
    const { count, totalMs, maxMs } = spanTotals.get(name) ?? { count: 0, totalMs: 0, maxMs: 0 }
    spanTotals.set(name, { count: count + 1, totalMs: totalMs + elapsed, maxMs: Math.max(maxMs, elapsed) })
  }
}
