import type { Command } from 'commander'

export function register(program: Command): void {
  program.command('run').action(() => program.error('run is not available yet'))
}
