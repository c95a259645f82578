import { type Command, Option } from 'commander'
import type { SteerFlags } from '../steer-served.ts'

export function register(program: Command): void {
  program
    .command('steer')
    .description("steer the running turn of this project's served session, and print the final receipt")
    .argument('<text...>')
    .addOption(
      new Option('--delivery <when>', 'end the current step early, or wait for it (default: as ctrl+s)').choices([
        'now',
        'boundary',
      ]),
    )
    .action(async (words: string[], _: unknown, command: Command) => {
      const { steerServed } = await import('../steer-served.ts')
      await steerServed(words.join(' '), command.optsWithGlobals<SteerFlags>())
    })
}
