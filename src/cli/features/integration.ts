import { mcpJsonProblems } from '../../config/mcp-json.ts'
import { hooks } from '../../features/hooks/feature.ts'
import { toolDiscovery } from '../../features/tool-discovery/feature.ts'
import { editDiagnostics } from '../../lsp/feature.ts'
import { ServerPool } from '../../lsp/pool.ts'
import { mcp } from '../../mcp/feature.ts'
import type { Feature } from '../../protocol/feature.ts'
import { codeTools } from '../../tools/code/tools.ts'
import type { Services } from '../services.ts'

export function integrationFeatures({ project, policy }: Services): Feature[] {
  const { config } = project
  const pool = new ServerPool(project)
  const tools = codeTools(pool, project.env)
  return [
    // Hooks come first, so that diagnostics are about the file as a formatter left it.
    ...(config.hooks?.length ? [hooks(project)] : []),
    { name: 'code', tools: () => tools },
    editDiagnostics(pool, project, policy),
    // Discovery must see an MCP tool named `tool_search` before `mcp` drops it for clashing.
    ...(config.experimental?.mcp_tool_discovery ? [toolDiscovery()] : []),
    mcp(project, policy, mcpJsonProblems(project)),
  ]
}
