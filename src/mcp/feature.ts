import { setTimeout as sleep } from 'node:timers/promises'
import { TillerError } from '../protocol/errors.ts'
import type { Command, Feature } from '../protocol/feature.ts'
import type { Policy } from '../protocol/permission.ts'
import type { Project } from '../protocol/project.ts'
import type { Session } from '../protocol/session.ts'
import type { Tool } from '../protocol/tool.ts'
import type { Listing } from './listing.ts'
import { configuredServers, describeServers, type McpServer } from './server.ts'
import { toolsOf } from './tools.ts'

/** Loading the SDK takes the thread for a moment, which must come after the first frame. */
const START_DELAY_MS = 300
const FIRST_REQUEST_WAIT_MS = 5000
const CHANGED_LIST_WAIT_MS = 1000
const MAX_INSTRUCTION_CHARS = 2000

async function atMost(milliseconds: number, work: Promise<unknown>): Promise<void> {
  await Promise.race([work, sleep(milliseconds, undefined, { ref: false })])
}

function mcpCommand(servers: McpServer[], project: Project, leftOut: string[]): Command {
  return {
    name: 'mcp',
    description: 'Show the MCP servers, or reconnect one',
    argumentHint: '[reconnect NAME]',
    immediate: true,
    async run(argument) {
      if (argument.trim()) {
        const name = /^reconnect\s+(.+)$/.exec(argument.trim())?.[1]
        if (!name) throw new TillerError('invalid', 'Use /mcp, or /mcp reconnect NAME.')
        const server = servers.find((candidate) => candidate.name === name)
        if (!server) throw new TillerError('not_found', `There is no MCP server named ${name}.`)
        await atMost(FIRST_REQUEST_WAIT_MS, server.connect())
      }
      return { text: describeServers(servers, project, leftOut) }
    },
  }
}

/** `leftOut` says which servers the configuration could not take, and why. */
export function mcp(project: Project, policy: Policy, leftOut: string[]): Feature {
  const servers = configuredServers(project)
  const command = mcpCommand(servers, project, leftOut)
  const commands = (): Command[] => [command]
  if (servers.length === 0 && leftOut.length === 0) return { name: 'mcp', commands }

  let started: Promise<unknown> | undefined
  let waited: Promise<void> | undefined
  let refreshes: Promise<void>[] = []
  let known: { listings: Listing[]; tools: Tool[] } = { listings: [], tools: [] }
  const told = new WeakMap<Session, string[]>()

  const start = (): Promise<unknown> => (started ??= Promise.all(servers.map((server) => server.connect())))

  async function tools(): Promise<Tool[]> {
    waited ??= atMost(FIRST_REQUEST_WAIT_MS, start())
    await waited
    // Each change is waited for once, so that a server that hangs on it does not slow every step.
    if (servers.some((server, index) => server.refreshed !== refreshes[index])) {
      refreshes = servers.map((server) => server.refreshed)
      await atMost(CHANGED_LIST_WAIT_MS, Promise.all(refreshes))
    }
    if (servers.some((server, index) => server.listing !== known.listings[index])) {
      known = { listings: servers.map((server) => server.listing), tools: toolsOf(servers) }
    }
    return known.tools
  }

  return {
    name: 'mcp',
    commands,
    tools,
    sessionOpened: () => void setTimeout(start, START_DELAY_MS).unref(),
    async instructions() {
      const inUse = new Set((await tools()).filter(({ name }) => !policy.denies(name)).map(({ server }) => server))
      const sections = servers.flatMap(({ name, instructions }) =>
        instructions && inUse.has(name)
          ? [
              `The MCP server ${name} says of its tools:\n${instructions.slice(0, MAX_INSTRUCTION_CHARS).toWellFormed()}`,
            ]
          : [],
      )
      return sections.join('\n\n')
    },
    planStep(plan, session) {
      const builtIn = new Set(plan.tools.filter(({ server }) => !server).map(({ name }) => name))
      const clashing = plan.tools.filter(({ server, name }) => server && builtIn.has(name))
      plan.tools = plan.tools.filter((tool) => !clashing.includes(tool))
      if (session.parent) return
      const problems = [
        ...leftOut,
        ...servers.flatMap((server) => server.problems()),
        ...servers
          .filter(({ status }) => status === 'starting')
          .map(({ name }) => `MCP server ${name} is still starting; its tools join once it is ready.`),
        ...clashing.map(({ server, name }) => `MCP server ${server}: ${name} is a built-in name. Rename the server.`),
      ]
      for (const problem of problems) if (!told.get(session)?.includes(problem)) session.notice('warning', problem)
      told.set(session, problems)
    },
    close: async () => void (await Promise.all(servers.map((server) => server.close()))),
  }
}
