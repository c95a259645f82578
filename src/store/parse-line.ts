export type Line =
  { kind: 'message' | 'shell'; text: string } | { kind: 'command'; text: string; name: string; argument: string }

/** A first word with a further slash or a file extension, such as /usr/bin or /notes.md, is a path and no command. */
const COMMAND = /^\/([\p{L}\p{N}_][\p{L}\p{N}_:-]*)(?:\s+(.*))?$/su

export function parseLine(typed: string): Line {
  const text = typed.trim()
  if (/^!\s*\S/.test(text)) return { kind: 'shell', text: text.slice(1).trim() }
  const [, name, argument = ''] = COMMAND.exec(text) ?? []
  return name ? { kind: 'command', text, name, argument } : { kind: 'message', text: typed.trimEnd() }
}
