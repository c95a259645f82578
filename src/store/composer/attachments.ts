import { basename } from 'node:path'
import { TillerError } from '../../protocol/errors.ts'
import { MAX_ATTACHMENTS, MAX_PROMPT_CHARS } from '../../protocol/limits.ts'
import type { Attachment } from '../../protocol/messages.ts'
import { type Folded, type Folds, fileLabel, LABEL, nextNumber, unfold } from './folds.ts'

export interface LocalFile {
  /** Absolute. */
  path: string
  /** Relative to the project, where it lies inside. */
  name: string
  /** Absent when it is neither text, an image nor a PDF. */
  mime?: string
}

export interface LocalFiles {
  /** The model's tools can read them too. */
  areShared: boolean
  /** The regular file at a path as a user writes it: relative, absolute, with `~/` or as a `file:` URL. */
  find(written: string): LocalFile | undefined
  /** Throws a `TillerError` when the file is gone, too large or of no kind that a model takes. */
  read(path: string): Attachment
}

/** A message as it is sent. */
export interface Draft {
  text: string
  files: Attachment[]
  /** All its files are text files that `text` names with `@`, so the text alone can serve as a steer. */
  onlyMentions?: boolean
  /** The user did not see a `!` or `/` at its start, so one that a folded paste puts there runs nothing. */
  isMessage?: boolean
}

const MENTION = /(?<=^|[\s(])@(?:"([^"\n]{1,1024})"|([^\s，。、；：！？）]{1,1024}))/g
/** A word as a shell would read it, which is how terminals write dropped files. */
const SHELL_WORD = /(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\])+/g
const MAX_DROP_CHARACTERS = 16_384

export const mentionOf = (path: string): string => (/\s/.test(path) ? `@"${path}"` : `@${path}`)

const unquote = (word: string): string => word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, '$1$2$3')

function mentionedFiles(text: string, files: LocalFiles): LocalFile[] {
  const written = new Set(Array.from(text.matchAll(MENTION), ([, quoted, bare]) => quoted ?? bare ?? ''))
  return [...written].flatMap((path) => files.find(path) ?? files.find(path.replace(/[.,;:!?)'"]+$/, '')) ?? [])
}

/** The attachments of a sent message that no `@` in its text would attach again. */
export function unmentioned(attachments: Attachment[], text: string, files: LocalFiles): Attachment[] {
  const mentioned = attachments.length > 0 ? mentionedFiles(text, files) : []
  return attachments.filter(({ filename }) => !mentioned.some(({ name }) => name === filename))
}

/** Gives the files to the labels that a sent message still has, in order, and adds a label for each that is left. */
export function withAttachments(text: string, attached: LocalFile[]): Folded {
  const labels = [...new Set(text.match(LABEL))].filter((label) => !label.startsWith('[Pasted'))
  const folds: Folds = {}
  for (const [index, { path, name, mime = '' }] of attached.entries()) {
    folds[labels[index] ?? fileLabel(nextNumber(folds), basename(name), mime)] = { path, name }
  }
  const added = Object.keys(folds).slice(labels.length)
  return { text: [text, ...added].filter(Boolean).join(' '), folds }
}

/** The files that a paste names, when it is nothing but full paths of files that can be attached. */
export function droppedFiles(pasted: string, files: LocalFiles): LocalFile[] {
  if (pasted.length > MAX_DROP_CHARACTERS) return []
  const find = (path: string): LocalFile[] => {
    const file = /^(~?\/|file:|[A-Za-z]:\\)/.test(path) ? files.find(path) : undefined
    return file?.mime ? [file] : []
  }
  const whole = find(pasted.trim())
  if (whole.length > 0) return whole
  const words = pasted.match(SHELL_WORD) ?? []
  const found = words.map(unquote).flatMap(find)
  return found.length === words.length ? found : []
}

/** Reads the files now. Mentions inside a folded paste are not the user's own, and attach nothing. */
export function draftOf(content: Folded, files: LocalFiles): Draft {
  const text = unfold(content)
  if (text.length > MAX_PROMPT_CHARS) {
    throw new TillerError(
      'invalid',
      `the draft is over the limit of ${MAX_PROMPT_CHARS.toLocaleString('en')} characters.`,
    )
  }
  if (/^\s*!/.test(content.text)) return { text, files: [] }
  const attached = Object.values(content.folds).flatMap((fold) => ('path' in fold ? [fold] : []))
  const mentioned = mentionedFiles(content.text, files).filter(({ mime }) => mime)
  const names = new Map([...attached, ...mentioned].map(({ path, name }) => [path, name]))
  if (names.size > MAX_ATTACHMENTS) {
    throw new TillerError('invalid', `a message takes at most ${MAX_ATTACHMENTS} files, and this has ${names.size}.`)
  }
  const onlyMentions = files.areShared && attached.length === 0 && mentioned.every(({ mime }) => mime === 'text/plain')
  // A copy of the clipboard's image, or of an undone attachment, goes by its own name and not by the copy's.
  const read = [...names].map(([path, name]) => ({ ...files.read(path), ...(name && { filename: name }) }))
  return { text, files: read, onlyMentions, isMessage: !/^\s*\//.test(content.text) }
}
