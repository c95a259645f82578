import { cutMiddle, plural } from '../../common/text.ts'
import type { Command, CommandContext } from '../../protocol/feature.ts'
import type { Message, UserMessage } from '../../protocol/messages.ts'
import type { Session } from '../../protocol/session.ts'
import type { Snapshots } from '../../protocol/snapshots.ts'
import { textOf } from '../../session/queue.ts'
import { snapshotKey, type TurnSnapshots } from './recorder.ts'

const MAX_DIFF_CHARS = 400_000
const KEEP = 'Keep my changes'
const OVERWRITE = 'Overwrite them'

/** Takes `paths` to the snapshot `to`. They are expected to be as in `from`; one that is not was changed by the user. */
interface Move {
  from?: string
  to: string
  paths: string[]
  /** These count as changed by the user, whatever `from` holds. */
  unsure?: string[]
}

const startsTurn = (message: Message): message is UserMessage => message.role === 'user' && message.origin !== 'steer'

const recordedFor = ({ state }: Session, message: UserMessage): TurnSnapshots | undefined =>
  state.features.get(snapshotKey(message)) as TurnSnapshots | undefined

const redoKey = (depth: number): string => `snapshots.redo.${depth}`

const filesNote = (move?: Move): string =>
  move?.paths.length ? `, and restored ${plural(move.paths.length, 'file')}: ${move.paths.slice(0, 10).join(', ')}` : ''

/** `settled` resolves once the session's latest snapshots are stored. Without `snapshots`, only the conversation moves. */
export function undoCommands(
  snapshots: Snapshots | undefined,
  settled: (session: Session) => Promise<void> | undefined,
): Command[] {
  async function changedBy(store: Snapshots, { before, paths }: TurnSnapshots): Promise<string[]> {
    return paths ?? store.changedPaths(before, await store.take())
  }

  /** Returns the move that takes it back, or `cancelled`. */
  async function perform(store: Snapshots, move: Move, ask: CommandContext['ask']): Promise<Move | 'cancelled'> {
    const { from, to, paths, unsure = [] } = move
    const now = await store.take()
    const touched = new Set(from ? [...unsure, ...(await store.changedPaths(from, now))] : paths)
    const conflicts = paths.filter((path) => touched.has(path))
    let chosen = paths
    if (conflicts.length > 0) {
      const question = `${conflicts.slice(0, 10).join(', ')} changed afterwards. What should happen to those changes?`
      const options = [
        { label: KEEP, description: 'restore only the other files' },
        { label: OVERWRITE, diff: cutMiddle(await store.diff(now, to, conflicts), MAX_DIFF_CHARS) },
        { label: 'Cancel' },
      ]
      const [answer] = await ask({ question, options }).catch(() => [])
      if (answer !== KEEP && answer !== OVERWRITE) return 'cancelled'
      if (answer === KEEP) chosen = paths.filter((path) => !touched.has(path))
      // The question may have been open for long enough that more has changed.
      if ((await store.take()) !== now) return perform(store, move, ask)
    }
    return { from: to, to: now, paths: await store.restore(to, chosen) }
  }

  const undo: Command = {
    name: 'undo',
    description: 'Take back the last turn and its changes to files',
    async run(_, context) {
      const { session } = context
      await settled(session)
      const message = session.state.messages.findLast(startsTurn)
      if (!message) return { text: 'There is nothing to undo.' }
      const recorded = recordedFor(session, message)
      const back =
        snapshots &&
        recorded &&
        (await perform(
          snapshots,
          {
            from: recorded.after,
            to: recorded.before,
            paths: await changedBy(snapshots, recorded),
            unsure: recorded.unsure,
          },
          context.ask,
        ))
      if (back === 'cancelled') return { text: 'Nothing was undone.' }
      session.commit(
        { type: 'history.reverted', messageID: message.id },
        { type: 'feature.stored', key: redoKey(session.state.undone.length), value: back ?? null },
      )
      const draft = message.typed ?? `${message.origin === 'shell' ? '!' : ''}${textOf(message)}`
      return { text: `Undid the last turn${filesNote(back)}. /redo brings it back.`, draft }
    },
  }

  const redo: Command = {
    name: 'redo',
    description: 'Bring back what /undo took',
    async run(_, context) {
      const { session } = context
      if (session.state.undone.length === 0) return { text: 'There is nothing to redo.' }
      const move = session.state.features.get(redoKey(session.state.undone.length - 1)) as Move | undefined
      const back = snapshots && move && (await perform(snapshots, move, context.ask))
      if (back === 'cancelled') return { text: 'Nothing was redone.' }
      session.commit({ type: 'history.restored' })
      return { text: `Brought the turn back${filesNote(back)}.` }
    },
  }

  const diff: Command = {
    name: 'diff',
    description: 'Show what this session has changed in files',
    immediate: true,
    async run(_, { session }) {
      if (!snapshots) return { text: 'Snapshots are off, so there is nothing to compare with.' }
      await settled(session)
      const turns = session.state.messages.filter(startsTurn).flatMap((message) => recordedFor(session, message) ?? [])
      const paths = new Set<string>()
      for (const turn of turns) for (const path of await changedBy(snapshots, turn)) paths.add(path)
      const text =
        turns[0] && paths.size > 0 ? await snapshots.diff(turns[0].before, await snapshots.take(), [...paths]) : ''
      return text
        ? { text: cutMiddle(text, MAX_DIFF_CHARS), format: 'diff' }
        : { text: 'This session has changed no files.' }
    },
  }
  return [undo, redo, diff]
}
