import type * as z from 'zod'
import type { CommandName, CommandOutputs, commandInputs } from '../../protocol/commands.ts'

export type ParsedInput<Name extends CommandName> = z.output<(typeof commandInputs)[Name]>

export type Handlers<Names extends CommandName = CommandName> = {
  [Name in Names]: (input: ParsedInput<Name>) => CommandOutputs[Name] | Promise<CommandOutputs[Name]>
}

export type NamesOf<Subject extends string> = Extract<CommandName, `${Subject}.${string}`>
