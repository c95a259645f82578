// Every tool that changes files plans its change, shows it for approval, and saves exactly what was shown.
import { cutMiddle } from '../../common/text.ts'
import { MAX_TOOL_OUTPUT_CHARS } from '../../protocol/limits.ts'
import type { Session } from '../../protocol/session.ts'
import type { Tool, ToolContext, ToolResult } from '../../protocol/tool.ts'
import { type Diff, diffOf } from './diff.ts'
import { type FileChange, saveAll } from './save.ts'
import { type Hashes, hashOf, lastSeenHash } from './seen.ts'
import { loadTextFile, type TextFile } from './text-file.ts'

export interface Plan {
  changes: FileChange[]
  /** What the model is told once it is done. */
  text: string
}

interface ChangeTool<Input> extends Omit<Tool<Input>, 'lane' | 'access' | 'run'> {
  paths(input: Input): string[]
  plan(input: Input, context: ToolContext): Promise<Plan>
}

type Preview = Plan & { diffs: Diff[] }

/** Whether the file is no longer as the model last saw it. */
function isStale(session: Session, { real, text }: TextFile): boolean {
  const seen = lastSeenHash(session, real)
  return seen !== undefined && text !== undefined && seen !== hashOf(text)
}

/** For a change that replaces or removes a whole file, and so would lose what somebody else has put there. */
export function refuseIfStale(session: Session, file: TextFile): void {
  if (!isStale(session, file)) return
  throw new Error(`${file.name} has changed since you last read it, so it was left as it is. Read it again first.`)
}

async function carryOut({ changes, text, diffs }: Preview, context: ToolContext): Promise<ToolResult> {
  for (const { file } of changes) {
    const now = await loadTextFile(file.path, context)
    if (now.text !== file.text || now.real !== file.real) {
      throw new Error(`${file.name} changed while this call was waiting, so nothing was written. Read it again first.`)
    }
  }
  context.cancelled.throwIfAborted()
  const stale = changes.filter(({ file }) => isStale(context.session, file))
  await saveAll(changes)

  // A stale file stays so: the model has still not seen the other change.
  const hashes: Hashes = Object.fromEntries(
    changes.filter((change) => !stale.includes(change)).map(({ file, after = '' }) => [file.real, hashOf(after)]),
  )
  const notes = stale.map(({ file }) => `${file.name} also holds changes made since you last read it.`)
  const total = (field: 'added' | 'removed'): number => diffs.reduce((sum, diff) => sum + diff[field], 0)
  return {
    text: [text, ...notes].join('\n'),
    summary: `+${total('added')} -${total('removed')}`,
    diff: diffs.map((diff) => diff.text).join(''),
    record: { hashes, changed: changes.map(({ file }) => file.path) },
  }
}

export function defineChangeTool<Input>({ paths, plan, ...tool }: ChangeTool<Input>): Tool<Input> {
  const shown = new WeakMap<ToolContext, Preview>()
  async function preview(input: Input, context: ToolContext): Promise<Preview> {
    const { changes, text } = await plan(input, context)
    const diffs = await Promise.all(changes.map(({ file, after }) => diffOf(file.name, file.text, after)))
    return { changes, text, diffs }
  }
  return {
    ...tool,
    lane: 'exclusive',
    async access(input, context) {
      // Why a plan fails tells something about the file, so the model hears it only once it has permission.
      const planned = await preview(input, context).catch(() => undefined)
      if (planned) shown.set(context, planned)
      return paths(input).map((given) => {
        const path = context.resolve(given)
        const diff = planned?.diffs[planned.changes.findIndex(({ file }) => file.path === path)]
        return { kind: 'edit', path, diff: diff && cutMiddle(diff.text, MAX_TOOL_OUTPUT_CHARS) }
      })
    },
    run: async (input, context) => carryOut(shown.get(context) ?? (await preview(input, context)), context),
  }
}
