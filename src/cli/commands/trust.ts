import type { Command } from 'commander'
import { printable } from '../../common/text.ts'
import { setTrusted } from '../../config/trust.ts'
import type { SharedFlags } from '../flags.ts'
import { openProject } from '../project.ts'

async function trust({ revoke = false, ...flags }: SharedFlags & { revoke?: boolean }): Promise<void> {
  const { root, withheld, userDocument } = await openProject(flags)
  await setTrusted(userDocument, root, !revoke)
  const applied =
    withheld.length > 0 ? ` These settings now apply:\n${withheld.map((key) => `  ${key}`).join('\n')}` : ''
  console.log(printable(revoke ? `${root} is no longer trusted.` : `${root} is trusted.${applied}`))
}

export function register(program: Command): void {
  program
    .command('trust')
    .description("let this project's settings run programs and widen permissions")
    .option('--revoke', 'take the trust back')
    .action((_: unknown, command: Command) => trust(command.optsWithGlobals()))
}
