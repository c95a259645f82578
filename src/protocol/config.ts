import * as z from 'zod'
import { Delivery } from './inbox.ts'

const strings = z.record(z.string(), z.string())
const json = z.record(z.string(), z.unknown())
const milliseconds = z
  .int()
  .positive()
  .max(2 ** 31 - 1)
const httpURL = z.url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' })

export const ModelRef = z.string().regex(/^[^/\s]+\/.+$/, 'must be provider/model')
export const ToolProfile = z.enum(['core', 'coding', 'full'])

export const SandboxMode = z.enum(['read-only', 'workspace-write', 'full-access'])
export type SandboxMode = z.infer<typeof SandboxMode>

const ModelConfig = z.strictObject({
  name: z.string().optional(),
  limit: z.strictObject({ context: z.int().positive().optional(), output: z.int().positive().optional() }).optional(),
  reasoning: z.boolean().optional(),
  tool_call: z.boolean().optional(),
  /** US dollars for a million tokens. */
  cost: z
    .strictObject({
      input: z.number().min(0),
      output: z.number().min(0),
      cache_read: z.number().min(0).optional(),
      cache_write: z.number().min(0).optional(),
    })
    .optional(),
  /** Provider options for every request. A variant's options go over them. */
  options: json.optional(),
  variants: z.record(z.string(), json).optional(),
  /** The GGUF file of a model that the embedded engine runs. */
  file: z.string().optional(),
})
export type ModelConfig = z.infer<typeof ModelConfig>

const ProviderConfig = z.strictObject({
  name: z.string().optional(),
  protocol: z.enum(['anthropic', 'openai', 'google', 'openai-compatible', 'embedded']).optional(),
  options: z
    .strictObject({
      baseURL: httpURL.optional(),
      apiKey: z.string().optional(),
      headers: strings.optional(),
      toolProfile: ToolProfile.optional(),
      maxRetries: z.int().min(0).max(100).optional(),
      /** The wait before the first retry, which doubles with each further one. */
      retryDelayMs: milliseconds.optional(),
      /** A stream that is silent for this long is retried. */
      stallTimeoutMs: milliseconds.optional(),
    })
    .optional(),
  models: z.record(z.string(), ModelConfig).optional(),
})
export type ProviderConfig = z.infer<typeof ProviderConfig>

const Action = z.enum(['allow', 'ask', 'deny'])
const PermissionConfig = z.union([Action, z.record(z.string(), z.union([Action, z.record(z.string(), Action)]))], {
  error: 'must be "allow", "ask", "deny", or an object whose rules end in one of them',
})
export type PermissionConfig = z.infer<typeof PermissionConfig>

const mcpCommon = { enabled: z.boolean().optional(), timeout: milliseconds.optional() }
const McpServerConfig = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('local'),
    command: z.array(z.string()).min(1),
    environment: strings.optional(),
    ...mcpCommon,
  }),
  z.strictObject({
    type: z.literal('remote'),
    url: httpURL,
    headers: strings.optional(),
    oauth: z
      .union([
        z.literal(false),
        z.strictObject({
          clientId: z.string().optional(),
          clientSecret: z.string().optional(),
          scope: z.string().optional(),
        }),
      ])
      .optional(),
    ...mcpCommon,
  }),
])
export type McpServerConfig = z.infer<typeof McpServerConfig>

const HookConfig = z.strictObject({
  event: z.enum(['SessionStart', 'SessionEnd', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'PreCompact', 'Stop']),
  command: z.string().min(1),
  /** A glob over tool names. */
  matcher: z.string().optional(),
  timeout: milliseconds.optional(),
})
export type HookConfig = z.infer<typeof HookConfig>

const LanguageServerConfig = z.strictObject({
  command: z.array(z.string()).min(1),
  extensions: z.array(z.string()).min(1),
})
export type LanguageServerConfig = z.infer<typeof LanguageServerConfig>

export const Experiments = z.strictObject({
  context_recovery: z.boolean().optional(),
  mcp_tool_discovery: z.boolean().optional(),
  tail_reminders: z.boolean().optional(),
  read_only_recipes: z.boolean().optional(),
})

export const Config = z.strictObject({
  $schema: z.string().optional(),
  model: ModelRef.optional(),
  variant: z.string().optional(),
  provider: z.record(z.string(), ProviderConfig).optional(),
  permission: PermissionConfig.optional(),
  sandbox: SandboxMode.optional(),
  steering: z.strictObject({ delivery: Delivery.optional() }).optional(),
  keybinds: strings.optional(),
  notifications: z.enum(['bell', 'desktop', 'off']).optional(),
  mcp: z.record(z.string(), McpServerConfig).optional(),
  hooks: z.array(HookConfig).optional(),
  lsp: z
    .strictObject({
      prewarm: z.boolean().optional(),
      servers: z.record(z.string(), z.union([z.literal(false), LanguageServerConfig])).optional(),
    })
    .optional(),
  verify: z
    .strictObject({ typecheck: z.string().optional(), lint: z.string().optional(), test: z.string().optional() })
    .optional(),
  snapshots: z.boolean().optional(),
  compaction: z.strictObject({ auto: z.boolean().optional() }).optional(),
  maxSteps: z.int().positive().optional(),
  superLong: z
    .strictObject({ enabled: z.boolean().optional(), hours: z.number().positive().max(168).optional() })
    .optional(),
  council: z.strictObject({ models: z.array(ModelRef).max(8).optional() }).optional(),
  imageModel: ModelRef.optional(),
  experimental: Experiments.optional(),
})
export type Config = z.infer<typeof Config>
