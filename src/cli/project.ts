import { relative } from 'node:path'
import { combineLayers, type Layer, layersIn, parseLayer } from '../config/layers.ts'
import { mcpJsonLayers } from '../config/mcp-json.ts'
import { pathsFor, realDirectory, repositoryRoot } from '../config/paths.ts'
import { trustDocument, withoutPowerfulSettings } from '../config/trust.ts'
import type { Project } from '../protocol/project.ts'
import { documentsIn } from '../storage/document.ts'
import type { SharedFlags } from './flags.ts'

/** Finds the project that the flags name, and reads its settings. Trust belongs to the repository's root. */
export async function openProject(flags: SharedFlags, env: NodeJS.ProcessEnv = process.env): Promise<Project> {
  const directory = realDirectory(flags.dir ?? '.')
  const root = repositoryRoot(directory)
  const paths = pathsFor(directory, env)
  const userDocument = documentsIn(paths.data)
  const trusted = (await trustDocument(userDocument).read()).folders.includes(root)

  const withheld: string[] = []
  const admit = (layer: Layer): Layer => {
    if (trusted) return layer
    // A mistake is reported now, and not on the day the folder is trusted.
    combineLayers([layer], env)
    const safe = withoutPowerfulSettings(layer)
    withheld.push(...safe.withheld.map((key) => `${relative(root, layer.source)}: ${key}`))
    return safe.layer
  }
  const folders = [...new Set([root, directory])].filter((folder) => folder !== paths.config)
  const { model, variant, sandbox } = flags
  const layers = [
    ...layersIn(paths.config),
    ...folders.flatMap((folder) => [...mcpJsonLayers(folder, env), ...layersIn(folder)]).map(admit),
    ...(env.TILLER_CONFIG_CONTENT ? [parseLayer(env.TILLER_CONFIG_CONTENT, 'TILLER_CONFIG_CONTENT')] : []),
    { source: 'the command line', settings: { model, variant, sandbox } },
  ]
  const config = combineLayers(layers, env)
  return {
    directory,
    root,
    config,
    env,
    paths,
    trusted,
    withheld,
    userDocument,
    projectDocument: documentsIn(paths.project),
  }
}
