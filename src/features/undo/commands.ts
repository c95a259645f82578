import { cutMiddle, plural } from '../../common/text.ts'
import type { Command, CommandContext } from '../../protocol/feature.ts'
import type { Message, UserMessage } from '../../protocol/messages.ts'
import type { Session } from '../../protocol/session.ts'
import { SNAPSHOT_KEY_PREFIX, type Snapshots } from '../../protocol/snapshots.ts'
import { callsIn } from '../../session/calls.ts'
import { OUTCOME_UNKNOWN } from '../../session/wording.ts'
import { draftOf } from './draft.ts'
import { fileNames, MAX_DIFF_CHARS, type Move, perform } from './move.ts'
import { snapshotKey, type TurnSnapshots } from './recorder.ts'

const NO_LONGER_STORED = ', but not its files, whose snapshots are no longer stored'

const startsTurn = (message: Message): message is UserMessage => message.role === 'user' && message.origin !== 'steer'

const recordedFor = ({ state }: Session, message: UserMessage): TurnSnapshots | undefined =>
  state.features.get(snapshotKey(message)) as TurnSnapshots | undefined

const redoKey = (depth: number): string => `${SNAPSHOT_KEY_PREFIX}redo.${depth}`

const holdsAll = (store: Snapshots, ...snapshots: (string | undefined)[]): boolean =>
  snapshots.every((snapshot) => !snapshot || store.has(snapshot))

const wasCutOff = (message: Message): boolean =>
  message.role === 'assistant' && callsIn(message.parts).some(({ result }) => result?.text === OUTCOME_UNKNOWN.text)

/** After a crash, whatever has changed since the turn's last snapshot may be its work too. */
async function changedBy(
  store: Snapshots,
  { before, after, paths }: TurnSnapshots,
  crashed = false,
): Promise<string[]> {
  if (paths && !crashed) return paths
  return [...new Set([...(paths ?? []), ...(await store.changedPaths(after ?? before, await store.take()))])]
}

/** What became of the files: the words for it, and the move that takes it back. */
type Outcome = { note: string; back?: Move } | 'cancelled'

async function moveFiles(store: Snapshots, move: Move, ask: CommandContext['ask']): Promise<Outcome> {
  if (!holdsAll(store, move.from, move.to)) return { note: NO_LONGER_STORED }
  const back = await perform(store, move, ask)
  if (back === 'cancelled') return back
  const restored = new Set(back.paths)
  const left = move.paths.filter((path) => !restored.has(path))
  const notes = [
    restored.size > 0 ? `, and restored ${plural(restored.size, 'file')}: ${fileNames(back.paths)}` : '',
    left.length > 0 ? `. Left alone, so that nothing is lost: ${fileNames(left)}` : '',
  ]
  return { back, note: notes.join('') }
}

async function undoFiles(
  store: Snapshots,
  recorded: TurnSnapshots,
  crashed: boolean,
  ask: CommandContext['ask'],
): Promise<Outcome> {
  const { before, after, unsure } = recorded
  const paths = holdsAll(store, before, after) ? await changedBy(store, recorded, crashed) : []
  return moveFiles(store, { from: after, to: before, paths, unsure }, ask)
}

/** `settled` resolves once the session's latest snapshots are stored. Without `snapshots`, only the conversation moves. */
export function undoCommands(
  snapshots: Snapshots | undefined,
  settled: (session: Session) => Promise<void> | undefined,
): Command[] {
  const undo: Command = {
    name: 'undo',
    description: 'Take back the last turn and its changes to files',
    async run(_, { session, ask }) {
      await settled(session)
      const { messages } = session.state
      const prompt = messages.findLast(startsTurn)
      if (!prompt) return { text: 'There is nothing to undo.' }
      const rest = messages.slice(messages.lastIndexOf(prompt) + 1)
      const recorded = recordedFor(session, prompt)
      const files = snapshots && recorded && (await undoFiles(snapshots, recorded, rest.some(wasCutOff), ask))
      if (files === 'cancelled') return { text: 'Nothing was undone.' }
      session.commit(
        { type: 'history.reverted', messageID: prompt.id },
        { type: 'feature.stored', key: redoKey(session.state.undone.length), value: files?.back ?? null },
      )
      return { text: `Undid the last turn${files?.note ?? ''}. /redo brings it back.`, ...draftOf(prompt, rest) }
    },
  }

  const redo: Command = {
    name: 'redo',
    description: 'Bring back what /undo took',
    async run(_, { session, ask }) {
      const { features, undone } = session.state
      if (undone.length === 0) return { text: 'There is nothing to redo.' }
      const move = features.get(redoKey(undone.length - 1)) as Move | undefined
      const files = snapshots && move && (await moveFiles(snapshots, move, ask))
      if (files === 'cancelled') return { text: 'Nothing was redone.' }
      session.commit({ type: 'history.restored' })
      return { text: `Brought the turn back${files?.note ?? ''}.` }
    },
  }

  const diff: Command = {
    name: 'diff',
    description: 'Show what this session has changed in files',
    immediate: true,
    async run(_, { session }) {
      if (!snapshots) return { text: 'Snapshots are off, so there is nothing to compare with.' }
      await settled(session)
      const all = session.state.messages.filter(startsTurn).flatMap((message) => recordedFor(session, message) ?? [])
      const turns = all.filter(({ before }) => snapshots.has(before))
      const paths = new Set<string>()
      for (const turn of turns) for (const path of await changedBy(snapshots, turn)) paths.add(path)
      const text =
        turns[0] && paths.size > 0 ? await snapshots.diff(turns[0].before, await snapshots.take(), [...paths]) : ''
      if (text) return { text: cutMiddle(text, MAX_DIFF_CHARS), format: 'diff' }
      return {
        text:
          turns.length < all.length
            ? 'The snapshots to compare with are no longer stored.'
            : 'This session has changed no files.',
      }
    },
  }
  return [undo, redo, diff]
}
