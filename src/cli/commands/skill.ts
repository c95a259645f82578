import type { Command } from 'commander'

export function register(program: Command): void {
  program.command('skill').action(() => program.error('skill is not available yet'))
}
