// Prints random Ink frames as JSON. The test bundles it with and without the shortcuts.
import fc from 'fast-check'
import { Box, renderToString, Static, Text } from 'ink'

const words = [
  'plain',
  'two words',
  ' ',
  '\n',
  '\t',
  'é',
  'e\u0301',
  '漢字',
  '안녕',
  '👍🏽',
  '👨‍👩‍👧',
  '☒\ufe0f',
  '│ ●',
  '…',
  '\u200b',
]
const styles = [
  '\x1b[31m',
  '\x1b[39m',
  '\x1b[1m',
  '\x1b[2m',
  '\x1b[22m',
  '\x1b]8;;https://example.com\x07',
  '\x1b]8;;\x07',
]
const optional = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true })

const text = fc
  .tuple(
    fc.array(fc.constantFrom(...words, ...words, ...styles), { maxLength: 14 }),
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

const trees = fc.sample(fc.tuple(text, box(fc.oneof(text, box(text)))), { seed: 1, numRuns: 300 })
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
