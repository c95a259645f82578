import { homedir } from 'node:os'
import manifest from '../../package.json' with { type: 'json' }
import { oneLine } from '../../src/common/text.ts'
import { truncate } from '../text/wrap.ts'
import { paint } from '../theme.ts'

export function welcomeRows(directory: string, steerKey: string | undefined, width: number): string[] {
  const place = `${directory}/`.startsWith(`${homedir()}/`) ? `~${directory.slice(homedir().length)}` : directory
  const name = `${paint.strong(paint.accent('Tiller'))} ${paint.muted(manifest.version)}`
  const tips = `${steerKey ?? '/steer'} steers while it works · enter queues · /help for more`
  const rows = [`${name}  ${oneLine(place, 200)}`, paint.muted(tips)]
  return ['', ...rows.map((row) => ` ${truncate(row, width)}`)]
}
