import { contextPack } from '../../features/capability/context-pack.ts'
import { deeperEffort } from '../../features/capability/deeper-effort.ts'
import { superLong } from '../../features/capability/super-long.ts'
import { contextRecovery } from '../../features/context-recovery.ts'
import { customCommandsFeature } from '../../features/custom-commands.ts'
import { requestSizes } from '../../features/diagnostics/request-sizes.ts'
import { stats } from '../../features/diagnostics/timeline.ts'
import { exportFeature } from '../../features/export.ts'
import { instructionsFeature } from '../../features/instructions.ts'
import { tailReminders } from '../../features/tail-reminders.ts'
import { undoFeature } from '../../features/undo/feature.ts'
import type { Feature } from '../../protocol/feature.ts'
import { shadowSnapshots } from '../../storage/snapshots.ts'
import type { Services } from '../services.ts'

export function contextFeatures({ project }: Services): Feature[] {
  const { config, root, paths } = project
  // A whole home folder or disk is too much to copy unasked.
  const snapshots = config.snapshots ?? (root !== paths.home && root !== '/')
  return [
    instructionsFeature(project),
    undoFeature(snapshots ? shadowSnapshots(project) : undefined),
    exportFeature(paths.home),
    stats,
    customCommandsFeature(project),
    deeperEffort,
    contextPack,
    config.superLong?.enabled && superLong(config.superLong.hours),
    config.experimental?.context_recovery && contextRecovery,
    config.experimental?.tail_reminders && tailReminders,
    requestSizes,
  ].filter((feature) => !!feature)
}
