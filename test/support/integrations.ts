import { existsSync, readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { execaSync } from 'execa'

export const installed = (program) => resolve(import.meta.dirname, '../../node_modules/.bin', program)

/** Settings for the small MCP server; see its source for `options`. */
export const smallServer = (options = {}, settings = {}) => ({
  type: 'local',
  command: [process.execPath, resolve(import.meta.dirname, 'servers/mcp-stdio.js'), JSON.stringify(options)],
  ...settings,
})

export const PYRIGHT = {
  servers: { pyright: { command: [installed('pyright-langserver'), '--stdio'], extensions: ['py'] } },
}

export const calling = (tool, input = {}) => ({ calls: [{ tool, input }] })

/** Has the model make one call, and returns its result. */
export async function resultOf(rig, tool, input = {}) {
  rig.model.push(calling(tool, input), 'done')
  await rig.ask('go')
  return rig.calls().at(-1).result
}

export const toolsSent = (request, prefix = '') =>
  request.body.tools.map((tool) => tool.function.name).filter((name) => name.startsWith(prefix))

/** The text of a file that another process is yet to write. */
export const written = (rig, name) => (existsSync(rig.workspace.path(name)) ? rig.workspace.read(name) : '')

export function isRunning(pid) {
  if (process.platform !== 'linux') return execaSync('ps', ['-p', pid], { reject: false }).exitCode === 0
  return existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
}
