import type { Command } from 'commander'

export function register(program: Command): void {
  program.command('tour').action(() => program.error('tour is not available yet'))
}
