import * as z from 'zod'
import { realPath, shownPath } from '../common/paths.ts'
import type { Access, Grant, PermissionRequest, Policy, Scope, Verdict } from '../protocol/permission.ts'
import type { Project } from '../protocol/project.ts'
import { deniedBy, type Objection, objectionOf, READ_ONLY, type Setting, workingGrant } from './objection.ts'
import { MAX_PATH_CHARS, pathJudge, resolveIn, searchFilter } from './paths.ts'
import { asRule, concerns, configuredRules, decidingRule, isBare, type Query, wildcard } from './rules.ts'

const Grants = z.object({ grants: z.array(z.object({ permission: z.string(), pattern: z.string() })) })

const KIND_OF_TOOL = new Map([
  ['glob', 'read'],
  ['grep', 'read'],
  ['write', 'edit'],
  ['apply_patch', 'edit'],
  ['notebook_edit', 'edit'],
])

/** Lets a rule decide, and without one asks or allows. */
function judgeByRule(query: Query, pattern: string, setting: Setting, fallback: 'ask' | 'allow'): Objection[] {
  const rule = decidingRule(setting.rules, query)
  const grant = (): Grant | undefined =>
    workingGrant(setting, query, [{ permission: query.kind ?? query.tool, pattern }])
  if (rule) return objectionOf(rule, pattern === '*' ? query.tool : pattern, grant)
  return fallback === 'ask' ? [{ action: 'ask', grant: grant() }] : []
}

/** `access` is absent for a call that names none. */
async function judge(access: Access | undefined, setting: Setting): Promise<Objection[]> {
  const { tool, readOnly } = setting
  switch (access?.kind) {
    case undefined:
      return judgeByRule({ tool }, '*', setting, 'allow')
    case 'read':
    case 'edit': {
      if (access.path.length > MAX_PATH_CHARS) return [{ action: 'deny', reason: 'the path is too long.' }]
      const named = resolveIn(setting, access.path)
      return pathJudge(access.kind, setting).objections(named, realPath(named))
    }
    case 'bash':
      return (await import('./shell/judge.ts')).judgeCommandLine(access.command, setting)
    case 'webfetch': {
      const { host } = access
      const names = [host, host.replace(/:\d+$/, '')]
      const matches: Query['matches'] = ({ pattern }) => names.some((name) => wildcard(pattern.toLowerCase(), name))
      return judgeByRule({ tool, kind: 'webfetch', matches }, host, setting, 'ask')
    }
    case 'opaque':
      return readOnly ? [READ_ONLY] : judgeByRule({ tool }, '*', setting, 'ask')
    case 'approval': {
      const rule = decidingRule(setting.rules, { tool })
      return [readOnly ? READ_ONLY : rule?.action === 'deny' ? deniedBy(rule, tool) : { action: 'ask' }]
    }
  }
}

function wordingOf(access: Access | undefined, setting: Setting): Pick<PermissionRequest, 'title' | 'detail'> {
  const { tool, directory } = setting
  switch (access?.kind) {
    case undefined:
      return { title: `Use ${tool}?`, detail: tool }
    case 'read':
    case 'edit': {
      const title = access.kind === 'read' ? 'Read this path?' : 'Change this file?'
      return { title, detail: shownPath(directory, realPath(resolveIn(setting, access.path))) }
    }
    case 'bash':
      return { title: 'Run this command?', detail: access.command }
    case 'webfetch':
      return { title: 'Fetch from this host?', detail: access.host }
    case 'opaque':
      return { title: `Use ${tool}?`, detail: access.detail }
    case 'approval':
      return { title: access.title, detail: access.detail }
  }
}

const joined = (texts: (string | undefined)[], separator: string): string =>
  [...new Set(texts)].filter(Boolean).join(separator)

const distinct = (grants: Grant[]): Grant[] => [
  ...new Map(grants.map(({ permission, pattern }) => [`${permission} ${pattern}`, { permission, pattern }])).values(),
]

async function verdictOn(accesses: Access[], setting: Setting): Promise<Verdict> {
  const judged = await Promise.all(
    (accesses.length > 0 ? accesses : [undefined]).map(async (access) => ({
      access,
      found: await judge(access, setting),
    })),
  )
  const objections = judged.flatMap(({ found }) => found)
  const denial = objections.find((objection) => objection.action === 'deny')
  if (denial) return denial
  const questioned = judged.filter(({ found }) => found.length > 0).map(({ access }) => wordingOf(access, setting))
  const approval = accesses.find((access) => access.kind === 'approval')
  if (!questioned[0]) return { action: 'allow' }
  const grants = objections.map((objection) => (objection.action === 'ask' ? objection.grant : undefined))
  return {
    action: 'ask',
    title: approval?.title ?? questioned[0].title,
    detail: joined(
      questioned.map(({ detail }) => detail),
      '\n',
    ),
    reason: joined(objections.map(({ reason }) => reason).slice(0, 5), '; ') || undefined,
    diff:
      joined(
        accesses.map((access) => (access.kind === 'edit' ? access.diff : undefined)),
        '',
      ) || undefined,
    // "Always" is on offer only when the same call would then pass.
    grants: grants.every((grant) => grant !== undefined) ? distinct(grants) : [],
  }
}

export function createPolicy(project: Project): Policy {
  const configured = configuredRules(project.config.permission)
  const document = project.projectDocument('permissions', Grants, { grants: [] })
  const withGrants = async (scope: Scope): Promise<Setting> => {
    const { grants } = await document.read()
    return { ...scope, project, rules: [...configured, ...grants.map(asRule)] }
  }
  return {
    async decide(accesses, scope) {
      // Grants only ever allow, so most calls need not read them. The others see another process's grants too.
      const verdict = await verdictOn(accesses, { ...scope, project, rules: configured })
      if (verdict.action === 'allow') return verdict
      const setting = await withGrants(scope)
      return setting.rules.length > configured.length ? verdictOn(accesses, setting) : verdict
    },
    readFilter: async (searched, scope) => searchFilter(searched, await withGrants(scope)),
    denies(tool) {
      const query = { tool, kind: KIND_OF_TOOL.get(tool) }
      const hasException = configured.some(
        (rule) => concerns(rule, query) && rule.action !== 'deny' && !isBare(rule.pattern),
      )
      return decidingRule(configured, query)?.action === 'deny' && !hasException
    },
    remember: (grants) =>
      document.update((data) => {
        data.grants = distinct([...data.grants, ...grants])
      }),
  }
}
