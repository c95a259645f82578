import { build } from 'esbuild'
import { execa } from 'execa'

const ENTRY = 'src/sdk/index.ts'

/** Writes dist/sdk.js and its declarations, and returns the paths of the files that went into it. */
export async function buildSdk() {
  const [{ metafile }] = await Promise.all([
    build({
      entryPoints: [ENTRY],
      outfile: 'dist/sdk.js',
      bundle: true,
      format: 'esm',
      platform: 'neutral',
      target: 'node20.19',
      external: ['zod'],
      metafile: true,
      logLevel: 'warning',
    }),
    execa('tsc', ['--project', 'scripts/tsconfig.sdk.json'], { preferLocal: true, stdio: 'inherit' }),
  ])
  return Object.keys(metafile.inputs)
}
