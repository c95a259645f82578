// Prints random Ink frames as JSON. The test bundles it with and without the shortcuts.
import fc from 'fast-check'
import { Box, renderToString, Static, Text } from 'ink'

const simple = ['plain', 'two words', ' ', '\n', 'é', '漢字', '안녕', '│ ●', '…']
const styles = ['\x1b[31m', '\x1b[39m', '\x1b[1m', '\x1b[2m', '\x1b[22m', '\x1b[4;44m', '\x1b[0m', '\x1b[m']
const awkward = [
  '\t',
  'e\u0301',
  '👍🏽',
  '👨‍👩‍👧',
  '☒\ufe0f',
  '\u200b',
  '\x1b]8;;https://example.com\x07',
  '\x1b]8;;\x07',
]
const textOf = (...pieces) => fc.array(fc.constantFrom(...simple, ...styles, ...pieces), { maxLength: 14 })
const optional = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true })

const text = fc
  .tuple(
    fc.oneof(textOf(), textOf(...simple, ...awkward)),
    optional({
      color: fc.constant('green'),
      inverse: fc.boolean(),
      dimColor: fc.boolean(),
      wrap: fc.constantFrom('wrap', 'hard', 'truncate-end', 'truncate-middle'),
    }),
  )
  .map(([pieces, props]) => <Text {...props}>{pieces.join('')}</Text>)

const box = (child) =>
  fc
    .tuple(
      child,
      child,
      optional({
        flexDirection: fc.constantFrom('row', 'column'),
        borderStyle: fc.constant('round'),
        backgroundColor: fc.constant('blue'),
        overflow: fc.constant('hidden'),
        overflowY: fc.constant('hidden'),
        width: fc.integer({ min: 4, max: 40 }),
        height: fc.integer({ min: 1, max: 6 }),
        marginLeft: fc.integer({ min: -2, max: 3 }),
      }),
    )
    .map(([first, second, props]) => (
      <Box {...props}>
        {first}
        {second}
      </Box>
    ))

const trees = fc.sample(fc.tuple(text, box(fc.oneof(text, box(text)))), { seed: 1, numRuns: 400 })
// This one outgrows the memory that Yoga starts with.
const rows = Array.from({ length: 2000 }, (_, row) => `row ${row}`).map((row) => <Text key={row}>{row}</Text>)
trees.splice(200, 0, [
  null,
  <Box key="tall" flexDirection="column">
    {rows}
  </Box>,
])
const frames = trees.map(([settled, live], index) =>
  renderToString(
    <>
      <Static items={['only']}>{(key) => <Box key={key}>{settled}</Box>}</Static>
      {live}
    </>,
    { columns: 20 + (index % 3) * 15 },
  ),
)
console.log(JSON.stringify(frames))
