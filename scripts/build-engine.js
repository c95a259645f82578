import { build } from 'esbuild'

/** The engine's process is a plain ES module, since it imports node-llama-cpp from wherever that was installed. */
export async function buildEngine() {
  await build({
    entryPoints: ['src/providers/embedded/worker.ts'],
    outfile: 'dist/engine.js',
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    logLevel: 'warning',
  })
}
