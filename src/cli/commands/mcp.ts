import type { Command } from 'commander'

export function register(program: Command): void {
  program.command('mcp').action(() => program.error('mcp is not available yet'))
}
