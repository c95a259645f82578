import type { Command } from 'commander'

export function register(program: Command): void {
  program.command('trust').action(() => program.error('trust is not available yet'))
}
