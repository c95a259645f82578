// 500 synthetic MCP tools, shaped like those of common services: 20 servers, 5 kinds of thing each, 5 verbs each.
const SERVICES = {
  github: ['issue', 'pull request', 'release', 'branch', 'workflow run'],
  gitlab: ['issue', 'merge request', 'pipeline', 'branch', 'milestone'],
  jira: ['issue', 'sprint', 'board', 'comment', 'worklog'],
  linear: ['issue', 'project', 'cycle', 'comment', 'label'],
  slack: ['message', 'channel', 'reaction', 'reminder', 'user group'],
  notion: ['page', 'database', 'block', 'comment', 'template'],
  stripe: ['customer', 'invoice', 'refund', 'subscription', 'payment intent'],
  sentry: ['issue', 'release', 'alert rule', 'project', 'team'],
  datadog: ['monitor', 'dashboard', 'incident', 'downtime', 'synthetic test'],
  kubernetes: ['pod', 'deployment', 'namespace', 'config map', 'cron job'],
  aws: ['bucket', 'lambda function', 'queue', 'security group', 'policy'],
  postgres: ['table', 'index', 'role', 'schema', 'trigger'],
  cloudflare: ['dns record', 'worker', 'zone', 'firewall rule', 'certificate'],
  calendar: ['event', 'attendee', 'room', 'reminder', 'availability'],
  drive: ['file', 'folder', 'permission', 'revision', 'comment'],
  zendesk: ['ticket', 'macro', 'organization', 'article', 'tag'],
  hubspot: ['contact', 'company', 'deal', 'note', 'campaign'],
  figma: ['component', 'frame', 'variable', 'comment', 'style'],
  pagerduty: ['incident', 'schedule', 'escalation policy', 'service', 'override'],
  shopify: ['product', 'order', 'discount', 'collection', 'customer'],
}

const VERBS = {
  create: (thing, service) => `Create a new ${thing} in ${service}. Returns the created ${thing} with its ID.`,
  get: (thing, service) => `Get the details of one ${service} ${thing} by ID, including its status and timestamps.`,
  list: (thing, service) => `List every ${thing} in ${service} that matches a filter. Results are paginated.`,
  update: (thing, service) => `Update fields of an existing ${service} ${thing}. Omitted fields stay as they are.`,
  delete: (thing, service) => `Permanently delete a ${thing} from ${service}. This cannot be undone.`,
}

const schemaOf = (thing) => ({
  type: 'object',
  properties: {
    workspace: { type: 'string', description: 'The account or workspace to act in' },
    id: { type: 'string', description: `The ID of the ${thing}` },
    fields: { type: 'object', description: `Fields of the ${thing} to set or filter by` },
  },
  required: ['workspace'],
})

export const CATALOG = Object.entries(SERVICES).flatMap(([service, things]) =>
  things.flatMap((thing) =>
    Object.entries(VERBS).map(([verb, describe]) => ({
      name: `${service}_${verb}_${thing.replaceAll(' ', '_')}`,
      description: describe(thing, service),
      inputSchema: schemaOf(thing),
    })),
  ),
)
