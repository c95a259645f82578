import { execSync } from 'node:child_process'
import { existsSync } from 'node:fs'

// In a global install from Git, npm hands `--global` on to its own install of the build tools, so they are missing here.
if (!existsSync('node_modules/esbuild')) {
  execSync('npm ci --global=false --location=project --prefix=. --include=dev --ignore-scripts --no-audit --no-fund', {
    stdio: ['ignore', process.stderr, process.stderr],
  })
}
await import('./build.js')
