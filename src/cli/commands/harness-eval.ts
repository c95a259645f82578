import type { Command } from 'commander'

export function register(program: Command): void {
  program.command('harness-eval').action(() => program.error('harness-eval is not available yet'))
}
