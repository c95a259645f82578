import type { Feature } from '../../protocol/feature.ts'
import type { Session } from '../../protocol/session.ts'
import type { Snapshots } from '../../protocol/snapshots.ts'
import { undoCommands } from './commands.ts'
import { snapshotKey, TurnRecorder } from './recorder.ts'

/** /undo, /redo and /diff. A subagent needs no recorder, since the call that starts it is its parent's writer. */
export function undoFeature(snapshots: Snapshots | undefined): Feature {
  const recording = new WeakMap<Session, TurnRecorder>()
  const ended = new WeakMap<Session, { recorder: TurnRecorder; stored: Promise<void> }>()
  const commands = undoCommands(snapshots, (session) => ended.get(session)?.stored)
  if (!snapshots) return { name: 'undo', commands: () => commands }

  let pruning: Promise<void> = Promise.resolve()
  /** A failure costs only space, and the next day tries again. */
  const queuePruning = (prune: () => Promise<void>): Promise<void> => {
    pruning = pruning.then(prune).catch(() => {})
    return pruning
  }

  return {
    name: 'undo',
    commands: () => commands,
    turnStarted(_, session) {
      const message = session.state.messages.findLast((candidate) => candidate.role === 'user')
      if (message && !session.parent) recording.set(session, new TurnRecorder(snapshots, session, snapshotKey(message)))
    },
    async beforeTool(call, session) {
      if (call.lane === 'shared') return undefined
      // This turn's changes must not get into the last turn's closing snapshot.
      await ended.get(session)?.stored
      await recording.get(session)?.beforeWriter(call)
      return undefined
    },
    afterTool(call, result, session) {
      if (call.lane === 'exclusive') recording.get(session)?.afterWriter(call, result)
      return result
    },
    turnEnded(session) {
      const recorder = recording.get(session)
      const earlier = ended.get(session)?.stored
      if (recorder) ended.set(session, { recorder, stored: Promise.all([earlier, recorder.end()]).then(() => {}) })
      recording.delete(session)
      if (recorder) void queuePruning(snapshots.pruneIfDue)
    },
    async sessionClosing(session) {
      await Promise.all([ended.get(session)?.recorder.close(), ended.get(session)?.stored])
    },
    sessionDeleted: () => queuePruning(snapshots.prune),
    close: () => pruning,
  }
}
