// The programs that only read, and the options with which they would write, run something or read unnamed files.
import { isReadOnlyGit } from './git.ts'
import { hasOption, isOption } from './options.ts'

export interface Reading {
  /** Words that name, or may name, a file. */
  paths: string[]
  /** Some of `paths` are patterns or other text, so one that does not exist means nothing. */
  mixed?: boolean
  /** It shows the content of the files under its folders. These options make ripgrep list the same files. */
  search?: string[]
}

type Reader = (args: string[]) => Reading | undefined

const EVERY_FILE = ['--hidden', '--no-ignore']

/** Operands, and whatever could be a value attached to an option, as in `--file=x` and `-nfx`. */
function pathsIn(args: string[]): string[] {
  return args.flatMap((arg) => {
    if (!isOption(arg)) return arg
    if (arg.startsWith('--')) return [arg, arg.slice(arg.indexOf('=') + 1)]
    const attached = /^-[a-z\d]*?[fOX](.+)/is.exec(arg)?.[1]
    return attached ? [arg, attached] : arg
  })
}

const files =
  (short = '', ...long: string[]): Reader =>
  (args) =>
    hasOption(args, short, ...long, 'files0-from') ? undefined : { paths: pathsIn(args) }

const noFiles: Reader = () => ({ paths: [] })

const only =
  (allowed: RegExp): Reader =>
  (args) =>
    allowed.test(args.join(' ')) ? { paths: [] } : undefined

const grep: Reader = (args) => {
  if (hasOption(args, 'RSd', 'dereference-recursive', 'directories')) return undefined
  return { paths: pathsIn(args), mixed: true, search: hasOption(args, 'r', 'recursive') ? EVERY_FILE : undefined }
}

const rg: Reader = (args) => {
  if (hasOption(args, 'Lz', 'pre', 'hostname-bin', 'follow', 'search-zip')) return undefined
  const isFilter = (arg = ''): boolean => /^(-[gt]|--glob|--type)$/.test(arg)
  const filters = args.filter((arg, at) => isFilter(arg) || isFilter(args[at - 1]) || /^--(glob|type)=/.test(arg))
  const others = args.filter((arg) => !filters.includes(arg))
  const widens =
    hasOption(others, 'gtu.', 'hidden', 'unrestricted', 'iglob', 'type-add', 'ignore-file') ||
    others.some((arg) => /^--(no-ignore|glob-case|no-require)/.test(arg))
  // After `--` or `-e`, what looks like a filter is a pattern or a file.
  const isAmbiguous = filters.length > 0 && (args.includes('--') || hasOption(others, 'er', 'regexp', 'replace'))
  return { paths: pathsIn(args), mixed: true, search: widens || isAmbiguous ? EVERY_FILE : filters }
}

const find: Reader = (args) =>
  args.some((arg) => /^-(exec|ok|delete|fprint|fls|files0-from|follow|L$)/.test(arg))
    ? undefined
    : { paths: args, mixed: true }

/** Only the printing of a range of lines. sed's own language can write files and run commands. */
const sed: Reader = ([option, script = '', ...rest]) =>
  option === '-n' && /^(\d+|\$)(,(\+?\d+|\$))?p(; ?\d+(,\d+)?p)*$/.test(script) && !rest.some(isOption)
    ? { paths: rest }
    : undefined

/** A second operand is a file to write. */
const uniq: Reader = (args) =>
  args.filter((arg) => !isOption(arg)).length > 1 || args.includes('--') ? undefined : { paths: args }

const jq: Reader = (args) =>
  hasOption(args, 'fL', 'from-file', 'library-path') || args.some((arg) => /\b(env|ENV|import|include)\b/.test(arg))
    ? undefined
    : { paths: pathsIn(args), mixed: true }

const git: Reader = (args) => {
  if (!isReadOnlyGit(args)) return undefined
  // `HEAD:.env` and `:(top).env` name files too.
  const paths = pathsIn(args).flatMap((arg) => [arg, arg.replace(/^.*:(\(.*\)|\/)?/s, '')])
  return { paths, search: args.includes('grep') ? ['--hidden', '--glob=!.git'] : undefined }
}

/** With `-v`, bash evaluates a subscript in the next word as code. */
const test: Reader = (args) => (args.some((arg) => /^-[vR]$/.test(arg)) ? undefined : { paths: args })

const each = (names: string, reader: Reader): [string, Reader][] => names.split(' ').map((name) => [name, reader])

const READERS = new Map<string, Reader>([
  ...each('echo true false : pwd whoami id uname nproc sleep seq basename dirname tr which type', noFiles),
  ...each('cat head tail wc nl tac rev stat realpath readlink cmp comm paste fold column od df cd', files()),
  ...each('md5sum sha1sum sha256sum sha512sum shasum', files('c', 'check')),
  ...each('grep egrep fgrep', grep),
  ...each('test [', test),
  ...each('node npm python python3 rustc cargo ruby java gcc', only(/^--version$/)),
  ['ls', files('L', 'dereference')],
  ['du', files('L', 'dereference')],
  ['tree', files('olR', 'fromfile')],
  ['file', files('CfmzZ', 'compile', 'files-from', 'magic-file', 'uncompress')],
  ['sort', files('oT', 'output', 'compress-program', 'temporary-directory')],
  ['cut', (args) => ({ paths: args.filter((arg, at) => !(arg === '/' && args[at - 1] === '-d')) })],
  [
    'diff',
    (args) =>
      hasOption(args, 'rl', 'recursive', 'paginate') ? undefined : { paths: pathsIn(args), search: EVERY_FILE },
  ],
  [
    'printf',
    ([format = '']) => (isOption(format) || /%[^a-zA-Z%]*[hjlLtz]*n/.test(format) ? undefined : { paths: [] }),
  ],
  ['date', only(/^(-u ?)?(\+.*)?$/)],
  ['command', only(/^-[vV] /)],
  ['rg', rg],
  ['find', find],
  ['sed', sed],
  ['uniq', uniq],
  ['jq', jq],
  ['git', git],
])

/** What a command reads, provided that it plainly does nothing else. */
export const readingOf = ([program = '', ...args]: string[]): Reading | undefined => READERS.get(program)?.(args)
