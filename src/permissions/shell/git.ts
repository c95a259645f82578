import { hasOption, isOption } from './options.ts'

const READING =
  /^(status|diff|log|show|blame|grep|shortlog|describe|rev-parse|rev-list|merge-base|ls-files|ls-tree|check-ignore|cat-file|for-each-ref|show-ref)$/

/** The forms that only look, of subcommands that can also write. */
const LOOKING = [
  /^(--version|remote( -v)?|submodule status|reflog( -n)?( -?\d+)?)$/,
  /^(stash (list|show)|worktree list|reflog show|remote get-url)( |$)/,
  /^config (--get )?(user\.(name|email)|remote\.\w+\.url)$/,
]

/** These write a file, run a program, or reach files that Git does not track. */
const UNSAFE = [
  'output',
  'ext-diff',
  'textconv',
  'filters',
  'open-files-in-pager',
  'no-index',
  'untracked',
  'no-exclude-standard',
  'show-signature',
  'pathspec-from-file',
  'help',
]

const LISTING_OPTION = /^(-[arvl]+|--(all|remotes|verbose|list|show-current|no-color|(sort|format)=.*))$/
const TAKES_A_FILTER = /^(-l|--(list|contains|merged|no-merged|points-at))$/

/** With a name and no `--list`, `git branch` and `git tag` create one. */
function onlyLists(args: string[]): boolean {
  const filters = args.some((arg) => TAKES_A_FILTER.test(arg))
  return args.every((arg) => (isOption(arg) ? LISTING_OPTION.test(arg) || TAKES_A_FILTER.test(arg) : filters))
}

export function isReadOnlyGit(args: string[]): boolean {
  const [subcommand = '', ...rest] = args[0] === '--no-pager' ? args.slice(1) : args
  if (hasOption(rest, subcommand === 'grep' ? 'O' : '', ...UNSAFE)) return false
  if (subcommand === 'branch' || subcommand === 'tag') return onlyLists(rest)
  return READING.test(subcommand) || LOOKING.some((form) => form.test([subcommand, ...rest].join(' ')))
}

/** `git -C x push` as `git push`. */
export function withoutGitOptions([program = '', ...args]: string[]): string[] {
  let at = 0
  while (program === 'git' && isOption(args[at] ?? ''))
    at += /^(-[Cc]|--git-dir|--work-tree)$/.test(args[at] ?? '') ? 2 : 1
  return [program, ...args.slice(at)]
}
