import type { Command } from 'commander'

export function register(program: Command): void {
  program.command('attach').action(() => program.error('attach is not available yet'))
}
