import { writeFile } from 'node:fs/promises'
import { basename } from 'node:path'
import { setFlagsFromString } from 'node:v8'
import { Script } from 'node:vm'
import { build, transform } from 'esbuild'
import { shortcuts } from './shortcuts/plugin.js'

/** Large, and outside start-up and the first request: a cache would add megabytes and save little. */
const UNCACHED = /node_modules\/(@modelcontextprotocol|@mixmark-io|@pydantic|@huggingface|ajv|hono|vscode-)/

/** For each of these, esbuild would copy all that the module exports. */
const DEFAULT_IMPORT = /\bimport ([\w$]+) from ?("node:(?:process|os|fs|path|tty)");/g

const common = { platform: 'node', target: 'node20.19', minify: true, logLevel: 'warning' }

/** esbuild splits only ES modules, so each chunk is then turned into the function that launcher.js calls. */
async function asScript(module) {
  const { code } = await transform(module.replace(DEFAULT_IMPORT, 'const $1=require($2);'), {
    ...common,
    format: 'cjs',
    supported: { 'dynamic-import': false },
    define: { 'import.meta': 'launcher', __filename: 'launcher.filename', __dirname: 'launcher.dirname' },
  })
  return `(function(module,require,launcher){"use strict";${code.replace(/^#!.*/, '')}\n})`
}

/** V8 compiles a function when it is first called, unless told otherwise, and a cache holds only what was compiled. */
function codeCache(source, filename) {
  setFlagsFromString('--no-lazy')
  const script = new Script(source, { filename })
  // A cache is accepted only under the flags that it was made with.
  setFlagsFromString('--lazy')
  return script.createCachedData()
}

/** Writes dist/chunks, and returns the paths of the files that went into it. */
export async function buildCli() {
  const { outputFiles, metafile } = await build({
    ...common,
    entryPoints: ['src/cli/main.ts'],
    outdir: 'dist/chunks',
    bundle: true,
    splitting: true,
    format: 'esm',
    // The build collects them in one file.
    legalComments: 'none',
    mainFields: ['module', 'main'],
    external: ['@vscode/ripgrep', '*/devtools.js'],
    define: { 'process.env.NODE_ENV': '"production"', 'process.env.DEV': '"false"' },
    plugins: [shortcuts],
    metafile: true,
    write: false,
  })
  await Promise.all(
    outputFiles.map(async ({ path, text }) => {
      const source = await asScript(text)
      await writeFile(path, source)
      const { inputs } = metafile.outputs[`dist/chunks/${basename(path)}`]
      if (Object.keys(inputs).some((input) => UNCACHED.test(input))) return
      await writeFile(`${path}.${process.versions.v8}.${process.arch}.cache`, codeCache(source, path))
    }),
  )
  return Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs))
}
