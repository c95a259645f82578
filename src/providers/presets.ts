import type { Protocol } from '../protocol/model.ts'

export interface Preset {
  name: string
  /** `openai-compatible` when absent. */
  protocol?: Protocol
  baseURL: string
  /** The variable in which the provider's own tools take another address. */
  urlVariable?: string
  /** Absent for a local server, which needs no key. */
  keyVariables?: string[]
  /** The first is the default. Any other model of the provider can be named too. */
  models?: string[]
  /** The provider's id in the price catalog. */
  catalog?: string
  local?: true
}

/** With no model chosen, the first of these that has a key is used. */
export const PRESETS: ReadonlyMap<string, Preset> = new Map(
  Object.entries<Preset>({
    anthropic: {
      name: 'Anthropic',
      protocol: 'anthropic',
      baseURL: 'https://api.anthropic.com/v1',
      urlVariable: 'ANTHROPIC_BASE_URL',
      keyVariables: ['ANTHROPIC_API_KEY'],
      models: ['claude-sonnet-5-5', 'claude-opus-5-5', 'claude-fable-5-1', 'claude-haiku-5-5'],
      catalog: 'anthropic',
    },
    openai: {
      name: 'OpenAI',
      protocol: 'openai',
      baseURL: 'https://api.openai.com/v1',
      urlVariable: 'OPENAI_BASE_URL',
      keyVariables: ['OPENAI_API_KEY'],
      models: ['gpt-6.1-sol', 'gpt-6-astra', 'gpt-6-luna'],
      catalog: 'openai',
    },
    google: {
      name: 'Google',
      protocol: 'google',
      baseURL: 'https://generativelanguage.googleapis.com/v1beta',
      urlVariable: 'GOOGLE_GEMINI_BASE_URL',
      keyVariables: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY', 'GOOGLE_API_KEY'],
      models: ['gemini-3.8-flash', 'gemini-3.1-pro-preview', 'gemini-3.5-flash-lite'],
      catalog: 'google',
    },
    openrouter: {
      name: 'OpenRouter',
      baseURL: 'https://openrouter.ai/api/v1',
      keyVariables: ['OPENROUTER_API_KEY'],
      models: ['anthropic/claude-sonnet-5.5'],
      catalog: 'openrouter',
    },
    deepseek: {
      name: 'DeepSeek',
      baseURL: 'https://api.deepseek.com/v1',
      keyVariables: ['DEEPSEEK_API_KEY'],
      models: ['deepseek-v4-pro', 'deepseek-flash'],
      catalog: 'deepseek',
    },
    xai: {
      name: 'xAI',
      protocol: 'openai',
      baseURL: 'https://api.x.ai/v1',
      keyVariables: ['XAI_API_KEY'],
      models: ['grok-4.7'],
      catalog: 'x-ai',
    },
    mistral: {
      name: 'Mistral',
      baseURL: 'https://api.mistral.ai/v1',
      keyVariables: ['MISTRAL_API_KEY'],
      models: ['mistral-medium-3-5'],
      catalog: 'mistral',
    },
    moonshot: {
      name: 'Moonshot AI',
      baseURL: 'https://api.moonshot.ai/v1',
      keyVariables: ['MOONSHOT_API_KEY'],
      models: ['kimi-k3'],
      catalog: 'moonshotai',
    },
    groq: {
      name: 'Groq',
      baseURL: 'https://api.groq.com/openai/v1',
      keyVariables: ['GROQ_API_KEY'],
      models: ['openai/gpt-oss-120b'],
      catalog: 'groq',
    },
    cerebras: {
      name: 'Cerebras',
      baseURL: 'https://api.cerebras.ai/v1',
      keyVariables: ['CEREBRAS_API_KEY'],
      models: ['gpt-oss-120b'],
      catalog: 'cerebras',
    },
    together: {
      name: 'Together AI',
      baseURL: 'https://api.together.ai/v1',
      keyVariables: ['TOGETHER_API_KEY'],
      models: ['openai/gpt-oss-120b'],
      catalog: 'together',
    },
    fireworks: {
      name: 'Fireworks AI',
      baseURL: 'https://api.fireworks.ai/inference/v1',
      keyVariables: ['FIREWORKS_API_KEY'],
      models: ['accounts/fireworks/models/gpt-oss-120b'],
      catalog: 'fireworks',
    },
    ollama: { name: 'Ollama', baseURL: 'http://127.0.0.1:11434/v1', local: true },
    lmstudio: { name: 'LM Studio', baseURL: 'http://127.0.0.1:1234/v1', local: true },
    'llama.cpp': { name: 'llama.cpp', baseURL: 'http://127.0.0.1:8080/v1', local: true },
  }),
)
