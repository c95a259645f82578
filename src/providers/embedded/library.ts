// The part of node-llama-cpp that Tiller uses. The package is fetched on first use, so its own types are not at hand.

interface FunctionCall {
  type: 'functionCall'
  name: string
  params: unknown
  result: string
  startsNewChunk: boolean
}

export type ResponseItem =
  string | FunctionCall | { type: 'segment'; segmentType: 'thought'; text: string; ended: true }

export type HistoryItem = { type: 'system' | 'user'; text: string } | { type: 'model'; response: ResponseItem[] }

export type Functions = Record<string, { description: string; params: unknown }>

export interface Sequence {
  contextSize: number
  nextTokenIndex: number
  tokenMeter: { usedInputTokens: number; usedOutputTokens: number }
}

export interface Chat {
  sequence: Sequence
  generateResponse(
    history: HistoryItem[],
    options: {
      functions?: Functions
      maxTokens?: number
      maxParallelFunctionCalls?: number
      signal: AbortSignal
      onResponseChunk(chunk: { segmentType?: string; text: string }): void
      contextShift: { strategy(): never }
    },
  ): Promise<{ functionCalls?: { functionName: string; params: unknown }[]; metadata: { stopReason: string } }>
}

interface Context {
  getSequence(): Sequence
}

export interface Library {
  getLlama(options: { build: 'never'; logLevel: 'error'; progressLogs: false }): Promise<{
    cpuMathCores: number
    maxThreads: number
    loadModel(options: {
      modelPath: string
    }): Promise<{ createContext(options: { contextSize: number | { max: number } }): Promise<Context> }>
  }>
  LlamaChat: new (options: { contextSequence: Sequence }) => Chat
  createModelDownloader(options: {
    modelUri: string
    dirPath: string
    showCliProgress: boolean
    deleteTempFileOnCancel: false
  }): Promise<{ download(): Promise<string> }>
}
