import type { Feature, StepPlan } from '../../protocol/feature.ts'
import type { Message } from '../../protocol/messages.ts'
import { type CapabilityResolution, resolutionOf } from './resolution.ts'

const FAILURES_BEFORE_DEEPER_EFFORT = 2
const DEEPER = 'high'

/** Failures since the user last spoke or a call last succeeded. Calls that never finished count as neither. */
function failuresInARow(messages: readonly Message[]): number {
  let failures = 0
  for (let at = messages.length - 1; at >= 0 && messages[at]?.role !== 'user'; at--) {
    const message = messages[at]
    for (const part of message?.role === 'assistant' ? message.parts.toReversed() : []) {
      if (part.type !== 'tool' || !part.result) continue
      if (!part.result.outcome) return failures
      if (part.result.outcome === 'error') failures++
    }
  }
  return failures
}

function chooseEffort({ variant, model }: StepPlan, struggling: boolean): CapabilityResolution['reasoning'] {
  const kept = (selectedDepth: string, reason: string): CapabilityResolution['reasoning'] => ({
    selectedDepth,
    reason,
    ...(struggling && { unappliedReason: reason }),
  })
  if (variant) return kept(variant, 'explicit_effort')
  if (model.hasConfiguredReasoning) return kept('default', 'configured_reasoning')
  if (!struggling) return { selectedDepth: 'default' }
  if (!model.variants.includes(DEEPER)) return { selectedDepth: 'default', unappliedReason: 'no_effort_variant' }
  return { selectedDepth: DEEPER, reason: 'consecutive_tool_failures' }
}

/** Asks for more reasoning after two tool failures in a row, unless the user has chosen an effort. */
export const deeperEffort: Feature = {
  name: 'deeper effort',
  planStep(plan, { state }) {
    const resolution = resolutionOf(plan)
    resolution.consecutiveToolFailures = failuresInARow(state.messages)
    resolution.reasoning = chooseEffort(plan, resolution.consecutiveToolFailures >= FAILURES_BEFORE_DEEPER_EFFORT)
    if (resolution.reasoning.reason === 'consecutive_tool_failures') plan.variant = DEEPER
  },
}
