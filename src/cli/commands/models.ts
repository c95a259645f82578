import type { Command } from 'commander'

export function register(program: Command): void {
  program.command('models').action(() => program.error('models is not available yet'))
}
