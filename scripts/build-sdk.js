import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { build } from 'esbuild'
import { execa } from 'execa'

const ENTRY = 'src/sdk/index.ts'

const TYPES = 'dist/types'

/** The SDK's types are inferred from zod schemas. A copy of zod's declarations spares users its 8 MB package. */
function includeZodTypes() {
  for (const name of readdirSync(TYPES, { recursive: true }).filter((each) => each.endsWith('.d.ts'))) {
    const path = join(TYPES, name)
    const zod = relative(dirname(path), join(TYPES, 'zod/classic/external.js'))
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll("from 'zod'", `from './${zod}'`))
  }
  const filter = (path) => path.endsWith('.d.ts') || (statSync(path).isDirectory() && !path.endsWith('mini'))
  cpSync('node_modules/zod/v4', join(TYPES, 'zod'), { recursive: true, filter })
}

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
      metafile: true,
      logLevel: 'warning',
    }),
    execa('tsc', ['--project', 'scripts/tsconfig.sdk.json'], { preferLocal: true, stdio: 'inherit' }),
  ])
  includeZodTypes()
  return Object.keys(metafile.inputs)
}
