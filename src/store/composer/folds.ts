// A large paste or an attachment stands in the draft as a short label, so that the text being edited stays small.
import * as z from 'zod'
import { oneLine, plural } from '../../common/text.ts'

const Fold = z.union([z.object({ text: z.string() }), z.object({ path: z.string(), name: z.string().optional() })])
export type Fold = z.infer<typeof Fold>
export type Folds = Record<string, Fold>

/** Text as the composer shows it, and what its labels stand for. */
export const Folded = z.object({ text: z.string(), folds: z.record(z.string(), Fold) })
export type Folded = z.infer<typeof Folded>

export const plain = (text: string): Folded => ({ text, folds: {} })

export const LABEL = /\[(?:Pasted|Image|File) #\d+ · [^\]\n]{1,80}\]/g

const MAX_PLAIN_PASTE = { lines: 10, characters: 1000 }

const lineCount = (text: string): number => text.trimEnd().split('\n').length

export const isLarge = (text: string): boolean =>
  text.length > MAX_PLAIN_PASTE.characters || lineCount(text) > MAX_PLAIN_PASTE.lines

export function pasteLabel(number: number, text: string): string {
  const lines = lineCount(text)
  return `[Pasted #${number} · ${lines > 1 ? plural(lines, 'line') : plural(text.length, 'character')}]`
}

export const fileLabel = (number: number, name: string, mime: string): string =>
  `[${mime.startsWith('image/') ? 'Image' : 'File'} #${number} · ${oneLine(name, 40).replaceAll(']', ')')}]`

export const nextNumber = (folds: Folds): number =>
  Math.max(0, ...Object.keys(folds).map((label) => Number(/\d+/.exec(label)))) + 1

/** `text` with only the folds that it uses, in the order of their labels. */
export function withOwnFolds(text: string, folds: Folds): Folded {
  const labels = text.match(LABEL) ?? []
  return { text, folds: Object.fromEntries(labels.flatMap((label) => (folds[label] ? [[label, folds[label]]] : []))) }
}

/** Pastes go back in whole. An attachment keeps its label, which tells the model where it belongs. */
export const unfold = ({ text, folds }: Folded): string =>
  text.replace(LABEL, (label) => {
    const fold = folds[label]
    return fold && 'text' in fold ? fold.text : label
  })

/** Adds the folds of `incoming` to `folds`. A label that already means something else gets a new number. */
export function merge(folds: Folds, incoming: Folded): Folded {
  const merged = { ...incoming.folds, ...folds }
  const text = incoming.text.replace(LABEL, (label) => {
    const fold = incoming.folds[label]
    if (!fold || JSON.stringify(merged[label]) === JSON.stringify(fold)) return label
    const fresh = label.replace(/\d+/, String(nextNumber(merged)))
    merged[fresh] = fold
    return fresh
  })
  return { text, folds: merged }
}

export function join(first: Folded, second: Folded): Folded {
  const { text, folds } = merge(second.folds, first)
  return { text: [text, second.text].filter(Boolean).join('\n'), folds }
}
