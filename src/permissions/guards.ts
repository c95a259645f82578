import { join } from 'node:path'
import { isInside, realPath, shownPath } from '../common/paths.ts'
import type { Setting } from './objection.ts'

export type PathKind = 'read' | 'edit'

/** A reason to ask about a path, whatever the general rules allow. */
export interface Guard {
  reason: string
  /** Whether a rule's pattern, known to match the path, was written with this guard in mind. */
  namedBy(pattern: string): boolean
}

const SECRET_FILE =
  /(^|\/)([^/]*\.env|\.env[.\-_][^/]*|\.envrc|\.netrc|\.npmrc|\.pypirc|\.pgpass|\.git-credentials|id_(rsa|dsa|ecdsa|ed25519)|[^/]*\.(pem|key|p12|pfx|jks|keystore)|credentials\.json|secrets\.(json|ya?ml|toml))$/i
const SECRET_FOLDER = /(^|\/)\.(ssh|aws|gnupg|kube)(\/|$)/i
const TEMPLATE = /[.\-_](example|sample|template|dist)$/i
const GIT_FOLDER = /(^|\/)\.git(\/|$)/i
const SETTINGS_FILE = /(^|\/)(tiller\.jsonc?$|\.mcp\.json$|\.tiller(\/|$))/i
const PROJECT_PROMPTS = /(^|\/)\.tiller\/(skill|command)s?(\/|$)/

const isSecret = (path: string): boolean => SECRET_FOLDER.test(path) || (SECRET_FILE.test(path) && !TEMPLATE.test(path))
const isAnchored = (pattern: string): boolean => /^(\/|~|\.\.)/.test(pattern)
const withoutStars = (pattern: string): string => pattern.replaceAll('*', '')

export const SECRET: Guard = { reason: 'it may hold secrets', namedBy: (pattern) => isSecret(withoutStars(pattern)) }
export const OUTSIDE: Guard = { reason: 'outside the project', namedBy: isAnchored }
const GIT: Guard = { reason: "Git's own files", namedBy: (pattern) => GIT_FOLDER.test(withoutStars(pattern)) }
const SETTINGS: Guard = { reason: "Tiller's settings", namedBy: (pattern) => /tiller|\.mcp\.json/i.test(pattern) }

/** Gives the guards on a path, from its absolute form as it was named and its real one. */
export function guardsFor(kind: PathKind, { project, directory }: Setting): (named: string, real: string) => Guard[] {
  const workspace = realPath(directory)
  const ownFolders = [project.paths.config, project.paths.data].map(realPath)
  const sessions = realPath(join(project.paths.project, 'sessions'))
  const userSkills = realPath(join(project.paths.config, 'skill'))
  const isOwnOutput = (real: string): boolean => /^[^/]+\/output(\/|$)/.test(shownPath(sessions, real))

  return (named, real) => {
    if (kind === 'read' && isOwnOutput(real)) return []
    const names = [shownPath(directory, named), shownPath(workspace, real)]
    const isSkill = kind === 'read' && isInside(userSkills, real)
    const inside = isInside(workspace, real) || isSkill || (kind === 'read' && isInside(project.directory, real))
    // A worktree is kept in Tiller's data folder, and is no setting.
    const isOwn = ownFolders.some((own) => isInside(own, real) && !(inside && isInside(own, workspace)))
    const isSetting = (name: string): boolean =>
      SETTINGS_FILE.test(name) && !(kind === 'read' && PROJECT_PROMPTS.test(name))
    return [
      !inside && OUTSIDE,
      names.some(isSecret) && SECRET,
      names.some((name) => GIT_FOLDER.test(name)) && GIT,
      ((isOwn && !isSkill) || names.some(isSetting)) && SETTINGS,
    ].filter((guard) => guard !== false)
  }
}
