import type { Command } from 'commander'

export function register(program: Command): void {
  program
    .command('attach')
    .description('run the TUI on the runtime of a server, with the password in TILLER_SERVER_PASSWORD')
    .argument('<url>', 'such as http://127.0.0.1:4096')
    .argument('[prompt...]', 'a first message')
    .action(async (url: string, words: string[], _: unknown, command: Command) => {
      const { attachTui } = await import('../attach-tui.ts')
      await attachTui(url, words.join(' '), command.optsWithGlobals())
    })
}
