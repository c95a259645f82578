import type { Command } from 'commander'

export function register(program: Command): void {
  program.command('doctor').action(() => program.error('doctor is not available yet'))
}
