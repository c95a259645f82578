import * as z from 'zod'
import type { Document, OpenDocument } from '../protocol/project.ts'
import { isSettings, type Layer, type Settings } from './layers.ts'

const TrustedFolders = z.object({ folders: z.array(z.string()) })

export const trustDocument = (open: OpenDocument): Document<z.infer<typeof TrustedFolders>> =>
  open('trust', TrustedFolders, { folders: [] })

export async function setTrusted(open: OpenDocument, folder: string, trusted: boolean): Promise<void> {
  await trustDocument(open).update((data) => {
    data.folders = data.folders.filter((known) => known !== folder)
    if (trusted) data.folders.push(folder)
  })
}

/** Settings that run a program, decide where a key or the conversation is sent, or make a "no" key mean "yes". */
const POWERFUL = [
  /^(mcp|hooks|verify|lsp\.servers|lsp\.prewarm|keybinds\.permission_\w+)$/,
  /^provider\..+\.(protocol|options\.(baseURL|apiKey|headers)|models\..+\.(file|options|variants))$/s,
]

function needsTrust(key: string, value: unknown): boolean {
  if (POWERFUL.some((pattern) => pattern.test(key))) return true
  if (isSettings(value)) return false
  // Even `ask` can widen, by taking the place of the user's `deny`.
  if (/^permission\b/.test(key)) return value === 'allow' || value === 'ask'
  // Even `read-only` widens, since commands inside a sandbox do not ask.
  if (key === 'sandbox') return true
  return JSON.stringify(value).includes('{env:')
}

/** The layer as it applies in a folder that is not trusted, and the keys that were left out. */
export function withoutPowerfulSettings({ source, settings }: Layer): { layer: Layer; withheld: string[] } {
  const withheld: string[] = []
  const keepSafe = (object: Settings, prefix: string): Settings => {
    const kept = Object.entries(object).flatMap(([name, value]) => {
      const key = prefix + name
      if (!needsTrust(key, value)) return [[name, isSettings(value) ? keepSafe(value, `${key}.`) : value]]
      if (!isEmpty(value)) withheld.push(key)
      return []
    })
    return Object.fromEntries(kept)
  }
  return { layer: { source, settings: keepSafe(settings, '') }, withheld }
}

const isEmpty = (value: unknown): boolean => typeof value === 'object' && Object.keys(value ?? {}).length === 0
