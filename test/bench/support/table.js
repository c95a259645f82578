const digits = new Intl.NumberFormat('en', {
  maximumSignificantDigits: 3,
  maximumFractionDigits: 0,
  roundingPriority: 'morePrecision',
})

const cell = (value) => (Number.isFinite(value) ? digits.format(value) : '')
const line = (cells) => `| ${cells.join(' | ')} |`

/** `rows` holds `[figure, values]`. With `ratio`, a last column divides the two values. */
export function table({ title, columns, ratio }, rows) {
  const heads = ratio ? [...columns, ratio.title] : columns
  const cells = (values) => (ratio ? [...values, ratio.of(...values)] : values).map(cell)
  return [
    line([title, ...heads]),
    line(['---', ...heads.map(() => '---:')]),
    ...rows.map(([figure, values]) => line([figure, ...cells(values)])),
  ].join('\n')
}
