import type { ModelConfig } from '../protocol/config.ts'
import { TillerError } from '../protocol/errors.ts'
import type { Model, ModelInfo, Models } from '../protocol/model.ts'
import type { Project } from '../protocol/project.ts'
import { ADAPTERS, type Target } from './adapter.ts'
import { contextWindow } from './catalog.ts'
import { effortsOf } from './efforts.ts'
import { checkEndpoint, type Endpoint, endpointsOf, findEndpoint } from './endpoint.ts'
import { readStored, type Stored } from './stored.ts'
import { StreamingModel } from './streaming-model.ts'
import { Workarounds } from './workarounds.ts'

/** A reasoning model can be silent for minutes, and a local one for longer while it reads a prompt. */
const STALL_MS = { hosted: 300_000, local: 900_000 }

const NO_MODEL =
  'No model is set up. Run `tiller auth`, or set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY. ' +
  'For a local server, pass --model ollama/NAME or set "model" and "provider" in tiller.json.'

const configOf = (endpoint: Endpoint, id: string): ModelConfig => endpoint.config.models?.[id] ?? {}

function modelsOf({ id, config, preset }: Endpoint, chosen: (string | undefined)[] = []): string[] {
  const named = chosen.flatMap((ref) => (ref?.startsWith(`${id}/`) ? ref.slice(id.length + 1) : []))
  return [...new Set([...Object.keys(config.models ?? {}), ...(preset?.models ?? []), ...named])]
}

const isUsable = (endpoint: Endpoint): boolean => endpoint.connected && !endpoint.lacksKey

function defaultRef(endpoints: Endpoint[], stored: Stored): string {
  // A saved choice lapses when its key is removed.
  const saved = endpoints.find(({ id }) => stored.model?.startsWith(`${id}/`))
  if (stored.model && saved && !saved.lacksKey) return stored.model
  const [first] = endpoints.filter(isUsable).flatMap((each) => modelsOf(each).map((id) => `${each.id}/${id}`))
  if (!first) throw new TillerError('config', NO_MODEL, 'no_model')
  return first
}

async function describe(project: Project, endpoint: Endpoint, id: string): Promise<ModelInfo> {
  const { protocol } = endpoint
  const config = configOf(endpoint, id)
  const efforts = effortsOf(protocol, id, config)
  const context = config.limit?.context ?? (await contextWindow(project, endpoint, id))
  const isKnown = efforts.reasons || endpoint.preset?.models?.includes(id)
  return {
    ref: `${endpoint.id}/${id}`,
    provider: endpoint.id,
    id,
    protocol,
    toolProfile: endpoint.config.options?.toolProfile ?? (endpoint.local || protocol === 'embedded' ? 'core' : 'full'),
    limit: { context, output: config.limit?.output },
    reasoning: config.reasoning ?? (efforts.reasons || undefined),
    toolCall: config.tool_call ?? (isKnown || undefined),
    variants: efforts.variants,
    hasConfiguredReasoning: efforts.configured,
  }
}

async function openModel(project: Project, endpoint: Endpoint, id: string): Promise<Model> {
  checkEndpoint(endpoint)
  const [info, { createAdapter }] = await Promise.all([describe(project, endpoint, id), ADAPTERS[endpoint.protocol]()])
  const config = configOf(endpoint, id)
  const stallMs = endpoint.config.options?.stallTimeoutMs ?? STALL_MS[endpoint.local ? 'local' : 'hosted']
  const target: Target = { project, endpoint, info, config, stallMs, workarounds: new Workarounds(endpoint.protocol) }
  return new StreamingModel(target, effortsOf(endpoint.protocol, id, config), createAdapter(target))
}

/** Stored keys and choices are read at each call, so that what another screen or process saves counts at once. */
export function createModels(project: Project): Models {
  const opened = new Map<string, Promise<Model>>()
  // This registers the keys as secrets before any command can print them.
  endpointsOf(project, { keys: {}, servers: {} })
  return {
    async resolve(named = project.config.model) {
      const stored = await readStored(project)
      const endpoints = endpointsOf(project, stored)
      const ref = named ?? defaultRef(endpoints, stored)
      const [, provider, id] = /^([^/]+)\/(.+)$/.exec(ref) ?? []
      if (!provider || !id) throw new TillerError('config', `The model "${ref}" must be given as provider/model.`)
      const endpoint = findEndpoint(endpoints, provider)
      const identity = JSON.stringify([ref, endpoint.baseURL, endpoint.key])
      const model = opened.get(identity) ?? openModel(project, endpoint, id)
      opened.set(identity, model)
      return model
    },
    async list() {
      const stored = await readStored(project)
      const chosen = [project.config.model, stored.model]
      const offered = endpointsOf(project, stored).flatMap((endpoint) =>
        isUsable(endpoint) || endpoint.local
          ? modelsOf(endpoint, chosen).map((id) => describe(project, endpoint, id))
          : [],
      )
      return Promise.all(offered)
    },
  }
}
