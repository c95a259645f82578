import { reportFailure } from './exit.ts'

/** A plain `tiller` has nothing to parse, so its first frame does not wait for the parser. */
async function main(args: string[]): Promise<void> {
  if (args.length === 0) await (await import('./commands/tui.ts')).startTui('', {})
  else await (await import('./program.ts')).runProgram(args)
}

main(process.argv.slice(2)).catch((error: unknown) => process.exit(reportFailure(error)))
