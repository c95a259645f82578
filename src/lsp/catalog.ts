import { realpathSync } from 'node:fs'
import { basename, delimiter, extname, isAbsolute, join } from 'node:path'
import { findProgram } from '../process/find-program.ts'
import type { Project } from '../protocol/project.ts'

export interface ServerSpec {
  name: string
  /** Alternatives, best first. */
  commands: string[][]
  extensions: string[]
  /** Files at the top of a project in this language. */
  markers?: string[]
  /** It loads plug-ins, build scripts or a toolchain that the project chooses. */
  runsProjectCode: boolean
}

const KNOWN: ServerSpec[] = [
  {
    name: 'typescript',
    commands: [
      ['typescript-language-server', '--stdio'],
      ['tsgo', '--lsp', '--stdio'],
    ],
    extensions: ['.ts', '.tsx', '.mts', '.cts', '.js', '.jsx', '.mjs', '.cjs'],
    markers: ['tsconfig.json', 'jsconfig.json', 'package.json'],
    runsProjectCode: true,
  },
  {
    name: 'pyright',
    commands: [
      ['pyright-langserver', '--stdio'],
      ['basedpyright-langserver', '--stdio'],
    ],
    extensions: ['.py', '.pyi'],
    markers: ['pyproject.toml', 'pyrightconfig.json', 'setup.py', 'requirements.txt'],
    runsProjectCode: false,
  },
  { name: 'gopls', commands: [['gopls']], extensions: ['.go'], markers: ['go.mod', 'go.work'], runsProjectCode: true },
  {
    name: 'rust-analyzer',
    commands: [['rust-analyzer']],
    extensions: ['.rs'],
    markers: ['Cargo.toml'],
    runsProjectCode: true,
  },
  {
    name: 'clangd',
    commands: [['clangd']],
    extensions: ['.c', '.h', '.cc', '.cpp', '.cxx', '.hpp'],
    markers: ['compile_commands.json', 'CMakeLists.txt'],
    runsProjectCode: true,
  },
]

/** The protocol's name for a language is its extension, but for these. */
const LANGUAGES: [RegExp, string][] = [
  [/^[mc]?ts$/, 'typescript'],
  [/^[mc]?js$/, 'javascript'],
  [/^tsx$/, 'typescriptreact'],
  [/^jsx$/, 'javascriptreact'],
  [/^pyi?$/, 'python'],
  [/^(cc|cxx|h|hpp)$/, 'cpp'],
  [/^rs$/, 'rust'],
  [/^rb$/, 'ruby'],
  [/^cs$/, 'csharp'],
  [/^kts?$/, 'kotlin'],
  [/^(ba)?sh$/, 'shellscript'],
]

export function languageOf(path: string): string {
  const extension = extname(path).slice(1).toLowerCase()
  return LANGUAGES.find(([pattern]) => pattern.test(extension))?.[1] ?? extension
}

/** Left to itself, typescript-language-server answers from the one file until it has loaded the project. */
export const initializationOptionsOf = ([program = '']: string[]): object | undefined =>
  basename(program) === 'typescript-language-server' ? { tsserver: { useSyntaxServer: 'never' } } : undefined

/** Configured servers first, and then the known ones that they do not replace. */
export function serverSpecs({ config }: Project): ServerSpec[] {
  const configured = config.lsp?.servers ?? {}
  const own = Object.entries(configured).flatMap(([name, server]): ServerSpec[] => {
    if (!server) return []
    const [program = ''] = server.command
    const extensions = server.extensions.map((extension) => extension.toLowerCase().replace(/^\*?\.?/, '.'))
    const known = KNOWN.find(({ commands }) => commands.some(([file]) => file === basename(program)))
    // A relative path names a file of whichever project is open.
    const isRelative = program.includes('/') && !isAbsolute(program)
    return [
      { name, commands: [server.command], extensions, runsProjectCode: isRelative || Boolean(known?.runsProjectCode) },
    ]
  })
  return [...own, ...KNOWN.filter(({ name }) => !(name in configured))]
}

/** Servers run unconfined, so under a sandbox the model could escape through a build script that it wrote. */
function whyNoProjectCode({ trusted, config }: Project): string | undefined {
  if (config.sandbox && config.sandbox !== 'full-access') return 'it does not start under a sandbox'
  return trusted ? undefined : 'it starts only once the user has run `tiller trust`'
}

function isOutside(root: string, folder: string): boolean {
  try {
    return isAbsolute(folder) && !`${realpathSync(folder)}/`.startsWith(join(root, '/'))
  } catch {
    return false
  }
}

/** How to start the server. Throws when it is not installed, or may not run here. */
export function launchOf(spec: ServerSpec, project: Project): { command: string[]; env: NodeJS.ProcessEnv } {
  const barred = whyNoProjectCode(project)
  if (barred && spec.runsProjectCode) throw new Error(`The ${spec.name} server can run a project's code, so ${barred}.`)
  const folders = (project.env.PATH ?? '').split(delimiter)
  // The server gets this PATH too: pyright, for one, runs the first `python` on it.
  const path = barred
    ? folders.filter((folder) => isOutside(project.root, folder))
    : [...[project.directory, project.root].map((folder) => join(folder, 'node_modules/.bin')), ...folders]
  const env = { ...project.env, PATH: path.join(delimiter) || '/usr/bin:/bin' }
  for (const [program = '', ...args] of spec.commands) {
    const file = program.includes('/') ? program : findProgram(program, env)
    if (file) return { command: [file, ...args], env }
  }
  const inProject = barred ? ` If the project has its own, ${barred}.` : ''
  throw new Error(`The language server ${spec.commands[0]?.[0]} is not on PATH.${inProject}`)
}
