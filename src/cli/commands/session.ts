import type { Command } from 'commander'

export function register(program: Command): void {
  program.command('session').action(() => program.error('session is not available yet'))
}
