import { readFile } from 'node:fs/promises'
import { join } from 'node:path'

const here = (file) => join(import.meta.dirname, file)
const importing = (name, file) => `import { ${name} } from ${JSON.stringify(here(file))}\n`

function replaceOnce(source, pattern, replacement) {
  if (!pattern.test(source)) throw new Error(`a shortcut no longer fits its package: ${pattern} was not found`)
  return source.replace(pattern, replacement)
}

/** Yoga's memory grows on demand but starts at 16 MB, for which V8 stops to collect garbage. This starts it at 4 pages. */
function withLessMemory(base64) {
  const hex = Buffer.from(base64, 'base64').toString('hex')
  return Buffer.from(replaceOnce(hex, /(?<=05070101)8002(?=808002)/, '8400'), 'hex').toString('base64')
}

/** Yoga fetches its own wasm from a data: URL, which loads Node's whole HTTP client before the first frame. */
function instantiateDirectly(source) {
  const [url, wasm] = /data:application\/octet-stream;base64,([\w+/=]{1000,})/.exec(source)
  const loader = replaceOnce(source.replace(url, 'data:'), /export default loadYoga;?/, '')
  return `${loader}
  export default function loadAtOnce() {
    const yoga = {
      instantiateWasm(imports, done) {
        done(new WebAssembly.Instance(new WebAssembly.Module(Buffer.from('${withLessMemory(wasm)}', 'base64')), imports))
        return {}
      },
    }
    loadYoga(yoga)
    return yoga
  }`
}

/** What is changed in which files. */
const PATCHES = [
  [/yoga-wasm-base64-esm\.js$/, instantiateDirectly],
  [/yoga-layout.dist.src.index\.js$/, (source) => replaceOnce(source, /await loadYoga/, 'loadYoga')],
  // Tiller's messages are in English; zod's other languages are half of its size.
  [/zod.v4.locales.index\.js$/, () => "export { default as en } from './en.js'"],
  // With the global `process`, the build's value of DEV applies, and Ink's top-level awaits for its devtools go.
  [/ink.build.reconciler\.js$/, (source) => replaceOnce(source, /import process from 'node:process';/, '')],
  // One check of an argument's type is not worth loading node:assert.
  [/signal-exit.index\.js$/, (source) => source.replace("require('assert')", '{ equal() {} }')],
  [
    /ink.build.sanitize-ansi\.js$/,
    (source) =>
      importing('isSimple', 'simple-text.js') +
      replaceOnce(source, /const sanitizeAnsi = \(text\) => {/, '$& if (isSimple(text)) return text;'),
  ],
  [
    /(ink.build.line-update|wrap-ansi.index|cli-truncate.index|slice-ansi.tokenize-ansi|ansi-tokenize.build.tokenize)\.js$/,
    (source) =>
      importing('quickSegmenter', 'segmenter.js') +
      replaceOnce(source, /new Intl\.Segmenter\([^)]*\)/, 'quickSegmenter'),
  ],
]

/** Faster routes through Ink and its text packages. test/scripts/shortcuts.test.ts holds them to the same output. */
export const shortcuts = {
  name: 'shortcuts',
  setup(build) {
    for (const [filter, patch] of PATCHES) {
      build.onLoad({ filter }, async ({ path }) => ({ contents: patch(await readFile(path, 'utf8')) }))
    }
    build.onResolve({ filter: /^string-width$/ }, ({ importer }) =>
      importer === here('string-width.js') ? undefined : { path: here('string-width.js') },
    )
    build.onResolve({ filter: /^\.\/output\.js$/ }, ({ importer }) =>
      /ink.build.renderer\.js$/.test(importer) ? { path: here('output.js') } : undefined,
    )
  },
}
