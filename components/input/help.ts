import type { Context } from '../../keymaps/bindings.ts'
import type { Keymap } from '../../keymaps/keymap.ts'
import { oneLine } from '../../src/common/text.ts'
import type { CommandInfo } from '../../src/protocol/feature.ts'

type Entry = [name: string, description: string]

const NAME_WIDTH = 24
const isEditing = (action: string): boolean => /^input_(?!submit|newline|complete|paste)/.test(action)

function section(title: string, entries: Entry[]): string {
  const rows = entries.flatMap(([name, description]) => {
    const row = (label: string): string => `  ${label.padEnd(NAME_WIDTH)}  ${oneLine(description, 120)}`
    return name.length > NAME_WIDTH ? [`  ${name}`, row('')] : [row(name)]
  })
  return [title, ...rows].join('\n')
}

/** The most needed comes last, since that is what stays on screen. */
export function helpText({ listing }: Keymap, commands: CommandInfo[]): string {
  const keys = (context: Context, wanted: (action: string) => boolean = () => true): Entry[] =>
    listing
      .filter((bound) => bound.context === context && bound.keys.length > 0 && wanted(bound.action))
      .map((bound) => [
        (bound.keys.join(', ').length > NAME_WIDTH ? bound.keys.slice(0, 2) : bound.keys).join(', '),
        bound.description,
      ])
  return [
    section('Editing', keys('composer', isEditing)),
    section('In the queue', keys('queue')),
    section('Commands', [
      ...commands.map(({ name, argumentHint = '', description }): Entry => [`/${name} ${argumentHint}`, description]),
      ['!command', 'Run a shell command; the model sees its output'],
    ]),
    section('Keys', [...keys('composer', (action) => !isEditing(action)), ...keys('global')]),
  ].join('\n\n')
}
