import { chmod, copyFile, mkdir, rm } from 'node:fs/promises'
import { buildCli } from './build-cli.js'
import { buildSdk } from './build-sdk.js'
import { writeLicenses } from './licenses.js'

await rm('dist', { recursive: true, force: true })
await mkdir('dist/chunks', { recursive: true })
const bundled = await Promise.all([buildCli(), buildSdk()])
await writeLicenses(bundled.flat(), 'dist/THIRD-PARTY-LICENSES.txt')
await copyFile('scripts/launcher.js', 'dist/cli.js')
await chmod('dist/cli.js', 0o755)
