#!/usr/bin/env node
// Becomes dist/cli.js. Node 20 has no code cache for modules, so each chunk is a script, loaded here with its own.
const { existsSync, readFileSync } = process.getBuiltinModule('node:fs')
const { createRequire } = process.getBuiltinModule('node:module')
const { Script } = process.getBuiltinModule('node:vm')

const requirePackage = createRequire(import.meta.url)
const chunks = new Map()

function load(specifier) {
  if (!specifier.startsWith('./')) return requirePackage(specifier)
  if (!chunks.has(specifier)) {
    const filename = `${import.meta.dirname}/chunks/${specifier.slice(2)}`
    // A cache that another version of Node made is ignored, and the chunk is compiled as usual.
    const cache = `${filename}.${process.versions.v8}.${process.arch}.cache`
    const cachedData = existsSync(cache) ? readFileSync(cache) : undefined
    const module = { exports: {} }
    chunks.set(specifier, module)
    new Script(readFileSync(filename, 'utf8'), { filename, cachedData }).runInThisContext()(module, load, import.meta)
  }
  return chunks.get(specifier).exports
}

load.resolve = requirePackage.resolve
load('./main.js')
