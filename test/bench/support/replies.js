/** The first `count` words, each with its spacing, of as many blocks as it takes. */
function chunksOf(block, count) {
  const chunks = []
  for (let number = 1; chunks.length < count; number++) chunks.push(...block(number).match(/\S+\s*/g))
  return chunks.slice(0, count)
}

const code = (number) => `export function delay${number}(attempt: number): number {
  // Doubles each time, up to a minute.
  return Math.min(60_000, ${number} * 2 ** attempt)
}
`

export const section = (number) => `## Finding ${number}

The client retries a **failed** request with a delay that doubles, and \`delay${number}\` caps it. Nothing resets the
count after a success, so a long session waits more than it should.

- Reset the count when a response arrives.
- Keep the cap, and add a test for it.

\`\`\`ts
${code(number)}\`\`\`

`

export const markdownChunks = (count) => chunksOf(section, count)

export const codeBlockChunks = (count) => ['```ts\n', ...chunksOf(code, count - 2), '\n```']
