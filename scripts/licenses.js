import { readdir, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'

async function noticeOf(folder) {
  const { name, version, license } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'))
  const files = (await readdir(folder)).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file), 'utf8')))
  return [`${name} ${version}${license ? ` (${license})` : ''}`, ...texts.map((text) => text.trim())].join('\n\n')
}

/** Collects the licence notices of the packages that the bundled `inputs` belong to. */
export async function writeLicenses(inputs, path) {
  const folders = new Set(inputs.flatMap((input) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []))
  const notices = new Set(await Promise.all([...folders].map(noticeOf)))
  await writeFile(
    path,
    `${['Tiller bundles these packages.', ...[...notices].sort()].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`,
  )
}
