import MiniSearch from 'minisearch'
import type { Tool } from '../../protocol/tool.ts'

const STOP_WORDS = new Set('a an and by for from i in is it me my of on or that the this to tool with'.split(' '))

/** Servers choose different verbs for one act, and a model cannot know which. */
const SAME_ACT = [
  ['create', 'add', 'new', 'make', 'open'],
  ['delete', 'remove', 'drop'],
  ['update', 'edit', 'change', 'modify', 'set', 'rename'],
  ['get', 'read', 'fetch', 'show', 'retrieve', 'view'],
  ['search', 'find', 'query', 'list'],
  ['send', 'post'],
]
const SYNONYM_WEIGHT = 0.5

const segmenter = new Intl.Segmenter('en', { granularity: 'word' })

function words(text: string): string[] {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').toLowerCase()
  // Only scripts that are written without spaces need the segmenter, which is slow.
  return (spaced.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).flatMap((run) =>
    /^\w+$/.test(run) ? [run] : [...segmenter.segment(run)].map(({ segment }) => segment),
  )
}

const singular = (word: string): string =>
  word.replace(/(?<=..)ies$/, 'y').replace(/(?<=ch|sh|x|ss)es$|(?<=..[^s])s$/, '')

/** Indexes `tools`, and returns the search over them: best match first, and an exact name before all others. */
export function indexTools(tools: Tool[]): (query: string) => Tool[] {
  const index = new MiniSearch({
    fields: ['name', 'description', 'parameters'],
    // `GitHub` must match both `github` and `git_hub`.
    tokenize: (text) => [...new Set([...words(text), ...words(text.toLowerCase())])],
    processTerm: (word) => (STOP_WORDS.has(word) ? null : singular(word)),
    searchOptions: {
      boost: { name: 3, parameters: 0.3 },
      prefix: (term) => term.length > 3,
      fuzzy: (term) => term.length > 4 && 0.2,
    },
  })
  index.addAll(
    tools.map(({ name, description, schema }, id) => ({
      id,
      name,
      description,
      parameters: Object.keys(schema?.properties ?? {}).join(' '),
    })),
  )
  return (query) => {
    const asked = words(query)
    const synonyms = SAME_ACT.filter((verbs) => verbs.some((verb) => asked.includes(verb)))
      .flat()
      .filter((verb) => !asked.includes(verb))
    const hits = index.search({
      queries: [
        query,
        { queries: synonyms, fields: ['name'], prefix: false, fuzzy: false, boostTerm: () => SYNONYM_WEIGHT },
      ],
    })
    const named = query.split(/[^\w-]+/).flatMap((word) => tools.filter(({ name }) => name === word))
    return [...new Set([...named, ...hits.flatMap(({ id }) => tools[id] ?? [])])]
  }
}
