import { profiling } from '../common/profiler.ts'
import { profileSummary } from '../features/diagnostics/profile-summary.ts'
import { sessionReminders } from '../features/session-reminders.ts'
import { systemPrompt } from '../features/system-prompt.ts'
import { createPolicy } from '../permissions/policy.ts'
import type { Project } from '../protocol/project.ts'
import type { HostedRuntime } from '../protocol/runtime.ts'
import { createModels } from '../providers/models.ts'
import { createRuntime } from '../runtime/runtime.ts'
import { sessionStorage } from '../storage/sessions.ts'
import { listProjectFiles } from '../tools/search/project-files.ts'
import { agentFeatures } from './features/agent.ts'
import { contextFeatures } from './features/context.ts'
import { integrationFeatures } from './features/integration.ts'
import { skillFeatures } from './features/skill.ts'
import { workspaceFeatures } from './features/workspace.ts'

const DEFAULT_MAX_STEPS = 200

if (profiling) process.once('exit', () => process.stderr.write(profileSummary()))

/** Puts the parts together into a runtime in this process. `attended` says whether a person can answer questions. */
export function hostRuntime(project: Project, { attended }: { attended: boolean }): HostedRuntime {
  const { config, directory, paths } = project
  const services = { project, models: createModels(project), policy: createPolicy(project) }
  // Context features come last, since they move and measure what the others have planned.
  const areas = [workspaceFeatures, skillFeatures, agentFeatures, integrationFeatures, contextFeatures]
  return createRuntime({
    directory,
    home: paths.home,
    storage: sessionStorage(paths.project),
    models: services.models,
    policy: services.policy,
    features: [systemPrompt, sessionReminders, ...areas.flatMap((area) => area(services))],
    attended,
    variant: config.variant,
    maxSteps: config.maxSteps ?? DEFAULT_MAX_STEPS,
    autoCompaction: config.compaction?.auto ?? true,
    listFiles: () => listProjectFiles(directory),
  })
}
