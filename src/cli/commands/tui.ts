import type { TuiFlags } from '../flags.ts'

export async function startTui(_prompt: string, _flags: TuiFlags): Promise<void> {
  throw new Error('The TUI is not available yet')
}
