import type { Command } from 'commander'

export function register(program: Command): void {
  program.command('local').action(() => program.error('local is not available yet'))
}
