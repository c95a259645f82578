import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Decoder } from '../../keymaps/decoder.ts'

const key = (name) => ({ type: 'key', name })
const text = (typed) => ({ type: 'text', text: typed })

/** Runs of text are joined, since a split read may deliver one in pieces. */
function decode(...reads) {
  const decoder = new Decoder()
  const inputs = [...reads.flatMap((read) => decoder.push(Buffer.from(read))), ...decoder.flush()]
  return inputs.reduce((joined, input) => {
    const last = joined.at(-1)
    if (last?.type === 'text' && input.type === 'text') last.text += input.text
    else joined.push({ ...input })
    return joined
  }, [])
}

const KEYS = [
  ['\x13', 'ctrl+s'],
  ['\x1b[115;5u', 'ctrl+s'],
  ['\x1b[27;5;115~', 'ctrl+s'],
  ['\x1b[115;197u', 'ctrl+s'],
  ['\x1b[27;5;83~', 'ctrl+s'],
  ['\x1b[1099::115;5u', 'ctrl+s'],
  ['\x1b[115:83;6u', 'ctrl+shift+s'],
  ['\x1bs', 'alt+s'],
  ['\x1b[115;3u', 'alt+s'],
  ['\r', 'enter'],
  ['\x1b[57414u', 'enter'],
  ['\n', 'ctrl+j'],
  ['\x1b\r', 'alt+enter'],
  ['\x1b[13;2u', 'shift+enter'],
  ['\x1b[27;2;13~', 'shift+enter'],
  ['\x1b[27u', 'esc'],
  ['\x1b[Z', 'shift+tab'],
  ['\x1b[9;2u', 'shift+tab'],
  ['\x7f', 'backspace'],
  ['\x1b\x7f', 'alt+backspace'],
  ['\x1f', 'ctrl+_'],
  ['\x1b[45:95;6u', 'ctrl+_'],
  ['\x1b[27;6;95~', 'ctrl+_'],
  ['\x1bOA', 'up'],
  ['\x1b[1;3A', 'alt+up'],
  ['\x1b\x1b[A', 'alt+up'],
  ['\x1b[3;5~', 'ctrl+delete'],
  ['\x1b[15~', 'f5'],
]

const REPLIES = [
  '\x1b[?1u',
  '\x1b[?62;22c',
  '\x1b[12;40R',
  '\x1b[I',
  '\x1b[?2026;2$y',
  '\x1b[<0;3;4M',
  '\x1b[115;5:3u',
  '\x1b[57441;2u',
  '\x1b]11;rgb:0000/0000/0000\x07',
  '\x1bP>|tmux 3.4\x1b\\',
]

test.each(KEYS)('%j is %s, also in one read with text', (bytes, name) => {
  expect(decode(`a${bytes}b`)).toEqual([text('a'), key(name), text('b')])
})

test.each(REPLIES)('%j is no key press and types nothing', (bytes) => {
  expect(decode(`a${bytes}b`)).toEqual([text('ab')])
})

test('shifted characters and the keypad type text in the extended encodings', () => {
  expect(decode('\x1b[27;2;65~\x1b[32;2u\x1b[49:33;2u\x1b[57400u')).toEqual([text('A !1')])
})

test('a lone escape is held briefly, and is the esc key when nothing follows', () => {
  const decoder = new Decoder()
  expect(decoder.push(Buffer.from('\x1b'))).toEqual([])
  expect(decoder.patienceMs).toBeLessThan(100)
  expect(decoder.flush()).toEqual([key('esc')])
  expect(decoder.patienceMs).toBeUndefined()
  expect(decode('\x1b\x1b')).toEqual([key('esc'), key('esc')])
})

test('esc just before a paste or an encoded key stays a key of its own', () => {
  expect(decode('\x1b\x1b[200~a\r\x1b[201~')).toEqual([key('esc'), { type: 'paste', text: 'a\r' }])
  expect(decode('\x1b\x1b[115;5u')).toEqual([key('esc'), key('ctrl+s')])
})

test('a paste whose end never comes is kept, and keys work again', () => {
  const decoder = new Decoder()
  expect(decoder.push(Buffer.from('\x1b[200~one\rtwo three'))).toEqual([])
  expect(decoder.flush()).toEqual([{ type: 'paste', text: 'one\rtwo three' }])
  expect(decoder.push(Buffer.from('\r'))).toEqual([key('enter')])
})

test('where the reads are split makes no difference', () => {
  const piece = fc.constantFrom(
    ...KEYS.map(([bytes]) => bytes),
    ...REPLIES,
    '안녕',
    '👍🏽',
    'plain [A',
    '\x1b[200~a\r\nb\tc\x13\x1b[A한\x1b[201~',
  )
  fc.assert(
    fc.property(fc.array(piece), fc.array(fc.nat(120), { size: 'medium' }), (pieces, cuts) => {
      const bytes = Buffer.from(pieces.join(''))
      const edges = [0, ...cuts.sort((one, other) => one - other)]
      const reads = edges.map((edge, index) => bytes.subarray(edge, edges[index + 1]))
      expect(decode(...reads)).toEqual(decode(bytes))
    }),
    { seed: 1, numRuns: 500 },
  )
})

test('any bytes leave the decoder ready, and never type a control character', () => {
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('\x1b\x1b[[;:0129~uO]P')))
  fc.assert(
    fc.property(fc.array(byte, { size: 'medium' }), (bytes) => {
      const decoder = new Decoder()
      const inputs = [...decoder.push(Buffer.from(bytes)), ...decoder.flush()]
      expect(decoder.patienceMs).toBeUndefined()
      for (const input of inputs) if (input.type === 'text') expect(input.text).not.toMatch(/\p{Cc}/u)
    }),
    { seed: 2, numRuns: 1000 },
  )
})
