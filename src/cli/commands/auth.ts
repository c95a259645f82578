import type { Command } from 'commander'

export function register(program: Command): void {
  program.command('auth').action(() => program.error('auth is not available yet'))
}
