import { readFile } from 'node:fs/promises'
import { join } from 'node:path'

const here = (file) => join(import.meta.dirname, file)

function replaceOnce(source, pattern, replacement) {
  if (!pattern.test(source)) throw new Error(`a shortcut no longer fits its package: ${pattern} was not found`)
  return source.replace(pattern, () => replacement)
}

/** Yoga fetches its own wasm from a data: URL, which loads Node's whole HTTP client before the first frame. */
async function startYogaDirectly({ path }) {
  const binary = await readFile(join(path, '../../binaries/yoga-wasm-base64-esm.js'), 'utf8')
  const [, wasm] = /base64,([\w+/=]{1000,})/.exec(binary)
  const start = `const loaded = {
    instantiateWasm(imports, done) {
      done(new WebAssembly.Instance(new WebAssembly.Module(Buffer.from('${wasm}', 'base64')), imports))
      return {}
    },
  }
  loadYoga(loaded)
  const Yoga = wrapAssembly(loaded)`
  return {
    contents: replaceOnce(await readFile(path, 'utf8'), /const Yoga = wrapAssembly\(await loadYoga\(\)\)/, start),
  }
}

/** With the global `process`, the build's value of DEV applies, and Ink's top-level awaits for its devtools go. */
async function dropDevtools({ path }) {
  return { contents: replaceOnce(await readFile(path, 'utf8'), /import process from 'node:process';/, '') }
}

async function segmentQuickly({ path }) {
  const source = replaceOnce(await readFile(path, 'utf8'), /new Intl\.Segmenter\([^)]*\)/, 'quickSegmenter')
  return { contents: `import { quickSegmenter } from ${JSON.stringify(here('segmenter.js'))}\n${source}` }
}

/** Faster routes through Ink and its text packages. test/scripts/shortcuts.test.ts holds them to the same output. */
export const shortcuts = {
  name: 'shortcuts',
  setup(build) {
    build.onLoad({ filter: /yoga-layout.dist.src.index\.js$/ }, startYogaDirectly)
    // Tiller's messages are in English; zod's other languages are half of its size.
    build.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js'",
    }))
    build.onLoad({ filter: /ink.build.reconciler\.js$/ }, dropDevtools)
    build.onLoad(
      {
        filter:
          /(ink.build.line-update|wrap-ansi.index|cli-truncate.index|slice-ansi.tokenize-ansi|ansi-tokenize.build.tokenize)\.js$/,
      },
      segmentQuickly,
    )
    build.onResolve({ filter: /^string-width$/ }, ({ importer }) =>
      importer === here('string-width.js') ? undefined : { path: here('string-width.js') },
    )
    build.onResolve({ filter: /^\.\/output\.js$/ }, ({ importer }) =>
      /ink.build.renderer\.js$/.test(importer) ? { path: here('output.js') } : undefined,
    )
  },
}
