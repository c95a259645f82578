export const PYTHON_PROJECT = {
  'prices.py': [
    '# total adds the tax.',
    'def total(net: int) -> int:',
    '    """The price with tax."""',
    '    taxed = net * 2',
    '    return taxed',
    '',
    'class Cart:',
    '    def clear(self) -> None:',
    '        pass',
    '',
  ].join('\n'),
  'shop.py': '\ufefffrom prices import total\r\n\r\nprint("日本語", total(3))\r\n',
  'unrelated.py': 'print("a total stranger")\n',
  'tests/test_prices.py': 'from prices import total\n\nassert total(1) == 2\n',
  'vault.py': 'from prices import total\n\nPIN = "hidden-4711"\ntotal(len("hidden-4711"))\n',
  'door.py': 'from vault import PIN\n',
}

/** Everything is allowed, but for reading `vault.py`. */
export const GUARDING_VAULT = { read: { '*': 'allow', '*vault.py': 'deny' }, edit: 'allow', bash: 'allow' }
