import type { Command } from 'commander'

export function register(program: Command): void {
  program.command('steer').action(() => program.error('steer is not available yet'))
}
