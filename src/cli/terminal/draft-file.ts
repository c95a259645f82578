// Each process has a file of its own, `drafts/PID-ID.json`, so a save needs no lock and is over before it returns.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs'
import { open as openFile } from 'node:fs/promises'
import { join } from 'node:path'
import * as z from 'zod'
import { isRunning } from '../../common/processes.ts'
import { codeOf } from '../../protocol/errors.ts'
import type { Document, Project } from '../../protocol/project.ts'
import { documentsIn } from '../../storage/document.ts'
import type { DraftFile } from '../../store/composer/autosave.ts'
import { Folded } from '../../store/composer/folds.ts'

/** A file with this process's own number was left by an earlier one, as happens in containers. */
const isGone = (pid: number): boolean => pid === process.pid || !isRunning(pid)

/** The names of the drafts that ended processes left, latest first. */
function orphansIn(folder: string, own: string): string[] {
  const savedAt = (name: string): number =>
    statSync(join(folder, `${name}.json`), { throwIfNoEntry: false })?.mtimeMs ?? 0
  return (existsSync(folder) ? readdirSync(folder) : [])
    .flatMap((file) => /^(\d+-\w+)\.json$/.exec(file)?.[1] ?? [])
    .filter((name) => name !== own && isGone(Number.parseInt(name, 10)))
    .sort((one, other) => savedAt(other) - savedAt(one))
}

/** Release 0.1 kept all drafts in `drafts.json`, and the ids of those that had been sent in `sent-drafts.json`. */
async function takeFromSharedList({ paths, projectDocument }: Project): Promise<Folded | undefined> {
  if (!existsSync(join(paths.project, 'drafts.json'))) return undefined
  const Entry = z.object({ id: z.string(), pid: z.int().positive(), content: Folded })
  const list = projectDocument('drafts', z.object({ drafts: z.array(Entry) }), { drafts: [] })
  const sent = await projectDocument('sent-drafts', z.object({ ids: z.array(z.string()) }), { ids: [] }).read()
  const isOrphan = ({ id, pid }: z.infer<typeof Entry>): boolean => !sent.ids.includes(id) && isGone(pid)
  if (!(await list.read()).drafts.some(isOrphan)) return undefined
  return list.update((data) => {
    const orphan = data.drafts.findLast(isOrphan)
    data.drafts = data.drafts.filter((entry) => entry !== orphan)
    return orphan?.content
  })
}

export function draftFile(project: Project): DraftFile {
  const folder = join(project.paths.project, 'drafts')
  const own = `${process.pid}-${Math.random().toString(36).slice(2)}`
  const pathOf = (name: string): string => join(folder, `${name}.json`)
  const open = (name: string): Document<Folded> => documentsIn(folder)(name, Folded, { text: '', folds: {} })
  let exists = false

  async function recover(): Promise<Folded | undefined> {
    for (const name of orphansIn(folder, own)) {
      const content = await open(name).read()
      try {
        renameSync(pathOf(name), pathOf(own))
        exists = true
        return content
      } catch (error) {
        // Otherwise another process that is starting took it first.
        if (codeOf(error) !== 'ENOENT') throw error
      }
    }
    return takeFromSharedList(project)
  }

  function save(content: Folded): void {
    const isBlank = !content.text.trim()
    if (!isBlank) {
      if (!exists) mkdirSync(folder, { recursive: true, mode: 0o700 })
      open(own).overwrite(content)
    } else if (exists) rmSync(pathOf(own), { force: true })
    exists = !isBlank
  }

  async function sync(): Promise<void> {
    if (!exists) return
    try {
      const file = await openFile(pathOf(own))
      await file.datasync().finally(() => file.close())
    } catch (error) {
      // It was sent meanwhile.
      if (codeOf(error) !== 'ENOENT') throw error
    }
  }

  return { recover, save, sync }
}
