/** The Markdown lexer and the highlighter. They are slow to load, so they wait for the first text that needs them. */
export let grammars: typeof import('./grammars.ts') | undefined

export const MARKUP = /[*_`~[<\\]/

export async function loadGrammars(): Promise<void> {
  grammars = await import('./grammars.ts')
}
