/** All but Latin, punctuation, arrows, box drawing and symbols, which are each a grapheme of their own. */
const MAY_JOIN = /[\u0300-\u200f\u2028-\u218f\u2c00-\uffff\r]/

let segmenter

/** Intl.Segmenter takes milliseconds to create and is slow on every character, and most text needs neither. */
export const quickSegmenter = {
  segment(input) {
    if (MAY_JOIN.test(input)) {
      segmenter ??= new Intl.Segmenter()
      return segmenter.segment(input)
    }
    const segments = input.split('').map((segment, index) => ({ segment, index, input }))
    return { [Symbol.iterator]: () => segments.values(), containing: (index) => segments[index] }
  },
}
