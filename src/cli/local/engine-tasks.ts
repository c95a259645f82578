import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { execa } from 'execa'
import { oneLine } from '../../common/text.ts'
import { TillerError } from '../../protocol/errors.ts'
import type { Project } from '../../protocol/project.ts'
import { ENGINE_VERSION, engineArguments, engineFolder } from '../../providers/embedded/installation.ts'

/** Named one by one, since npm would otherwise also fetch the CUDA builds, which are several times the size. */
const BINARIES: Record<string, string[]> = {
  'linux-x64': ['linux-x64', 'linux-x64-vulkan'],
  'linux-arm64': ['linux-arm64'],
  'darwin-arm64': ['mac-arm64-metal'],
  'darwin-x64': ['mac-x64'],
}

const causeOf = ({ stderr, shortMessage }: { stderr: string; shortMessage?: string }): string =>
  oneLine(stderr || (shortMessage ?? ''), 300)

/** Installs beside the final folder and renames, so that a folder which exists is complete. */
export async function installEngine(project: Project): Promise<void> {
  const binaries = BINARIES[`${process.platform}-${process.arch}`]
  if (!binaries)
    throw new TillerError(
      'failed',
      'The local engine has no build for this machine. Use a local server, such as Ollama.',
    )
  const staging = `${engineFolder(project)}.partial`
  await mkdir(staging, { recursive: true })
  await writeFile(join(staging, 'package.json'), '{ "private": true }\n')
  const packages = ['node-llama-cpp', ...binaries.map((name) => `@node-llama-cpp/${name}`)].map(
    (name) => `${name}@${ENGINE_VERSION}`,
  )
  const flags = [
    '--prefix',
    staging,
    '--ignore-scripts',
    '--omit=optional',
    '--no-audit',
    '--no-fund',
    '--loglevel=error',
  ]
  const result = await execa('npm', ['install', ...flags, ...packages], {
    cwd: staging,
    env: project.env,
    stdin: 'ignore',
    reject: false,
  })
  if (result.failed) {
    throw new TillerError(
      'failed',
      `The engine could not be installed: ${causeOf(result)}\nCheck that npm can reach its registry, then run \`tiller local\` again.`,
    )
  }
  await rename(staging, engineFolder(project))
}

async function ask(
  project: Project,
  task: 'measure' | 'download',
  subject: string,
  setting: string,
  failure: (cause: string) => string,
): Promise<string> {
  const scratch = await mkdtemp(`${engineFolder(project)}.task-`)
  const answer = join(scratch, 'answer')
  try {
    const result = await execa(process.execPath, engineArguments(project, task, subject, setting, answer), {
      env: project.env,
      stdin: 'ignore',
      stdout: process.stdout.isTTY ? 'inherit' : 'ignore',
      reject: false,
    })
    if (result.failed || !existsSync(answer)) throw new TillerError('failed', failure(causeOf(result)))
    return await readFile(answer, 'utf8')
  } finally {
    await rm(scratch, { recursive: true, force: true })
  }
}

/** Resolves to the file. A download that was cut off goes on from where it got. */
export const downloadModel = (project: Project, source: string): Promise<string> =>
  ask(
    project,
    'download',
    source,
    join(project.paths.data, 'models'),
    (cause) =>
      `The download failed: ${cause}\nRun the same command again to resume it. For a mirror, set HF_ENDPOINT; or fetch a GGUF file yourself and run \`tiller local FILE\`.`,
  )

/** Loads the model once, which proves that it runs here, and resolves to the context window that fits. */
export const measureContext = async (project: Project, file: string): Promise<number> =>
  Number(
    await ask(
      project,
      'measure',
      file,
      '0',
      (cause) => `${file} could not be loaded: ${cause}\nTry a smaller model, or free some memory.`,
    ),
  )
