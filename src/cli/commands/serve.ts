import type { Command } from 'commander'

export function register(program: Command): void {
  program.command('serve').action(() => program.error('serve is not available yet'))
}
