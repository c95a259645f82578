import { rmSync, symlinkSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { expectActions, openPolicy } from './policy-rig.ts'

const READING = [
  'ls -la',
  'git status && git diff',
  'git --no-pager log --oneline -5 | head -3',
  'git branch -a',
  'cat README.md src/*.ts 2>/dev/null',
  'wc -l < README.md',
  'grep -rn "/api/users" src 2>&1',
  "rg -n hello -g '*.md'",
  'rg hello',
  'sed -n 1,20p README.md',
  "find . -name '*.ts' | sort | uniq -c",
  'echo "in $(pwd), status $?"',
  '[ -f README.md ] || echo none',
  'node --version',
]

test('plainly read-only commands run without a question', async () => {
  await expectActions((await openPolicy()).bash, { allow: [...READING, 'cd src && cat ../README.md', '# nothing'] })
})

test('the ways in which models look around a repository run without a question', async () => {
  const allow = [
    "grep -rn hello . --include='*.ts' --include=*.{md,tsx}",
    'grep -RniE "a|b" src -A 3',
    'grep -n .env .gitignore',
    'grep -c "/" README.md',
    'rg -tts /tmp',
    "rg --hidden -g '!.git' hello",
    'find . -path ./.git -prune -o -type f -executable -print',
    'tree -a -I .git',
    'ls src/{a,b}.ts',
    'cat src/?.ts app/[id]/page.tsx',
    "sed -n '/^export/,/^}/p;20,$p' src/a.ts",
    "git ls-files | sed 's|/[^/]*$||'",
    'git -C src status --short',
    'git branch -a --contains HEAD',
    'git stash show -p; git reflog -10; git remote get-url origin; git config user.name',
    'node -v && python3 -V && go version',
  ]
  await expectActions((await openPolicy()).bash, { allow })
})

test('a read-only program asks when an option would write or run something', async () => {
  const { bash } = await openPolicy({}, { files: { 'odd/-o': '', 'bare/HEAD': '' } })
  const ask = [
    'sort -o p README.md',
    'sort --out=p README.md',
    'sort -ro p README.md',
    'cd odd && sort *',
    'uniq README.md p',
    'find . -delete',
    'find . -exec touch p \\;',
    'sed -i s/a/b/ README.md',
    "sed -n '1w p' README.md",
    "sed 's/a/b/w p' README.md",
    "sed -e p -e 's/a/b/e' README.md",
    "sed 'w p' -e p",
    'sed s#a#[#wp]# README.md',
    'sort {-o,p} README.md',
    'rg --pre ./x a',
    'git diff --output=p',
    'git -c core.pager=x log',
    'git branch new',
    'git tag v1',
    'git stash',
    'git branch -v new',
    'git reflog expire --all',
    'git config user.name me',
    'git -C bare status',
    'git grep -Ox a',
    'cd bare && git status',
    'date -s now',
    'date +%F -s now',
    'printf -v PATH x',
    "test -v 'a[$(touch p)]'",
    './ls',
    'PATH=. ls',
    'PATH=.; ls',
    'ls() { true; }; ls',
    'for PATH in .; do ls; done',
    'echo $((x))',
    'command touch p',
    'env',
    'ls "unclosed',
    'echo $(if)',
  ]
  await expectActions(bash, { ask })
})

test('a read-only command asks when it could reach a guarded path', async () => {
  const { bash, workspace } = await openPolicy({}, { files: { 'keys/a.key': '', INFO: '' } })
  symlinkSync('../../outside', workspace.path('src/out'))
  symlinkSync('keys', workspace.path('link'))
  const ask = [
    'cat .env',
    "cat .e''nv",
    'cat .e\\nv',
    'cat .en?',
    'cat .*',
    'cat .{e,f}nv',
    "cat $'.\\x65nv'",
    'cat < .env',
    'cat $FILE',
    'cat $(echo .env)',
    'cat ~/notes',
    'cat ~root/notes',
    'ls ..',
    'cd .. && ls',
    'cd; ls',
    'cd .git && cat config',
    '(cd src); cat ../outside/notes.txt',
    'false && cd src; cat ../outside/notes.txt',
    'cd missing; cat ../outside/notes.txt',
    'cat src/out/notes.txt',
    'cat src/out/../x',
    'cat src/*/notes.txt',
    'echo ../outside/*',
    'grep -r TOKEN .',
    'grep -r TOKEN',
    'grep -r -m 1 src',
    'grep -e a .env',
    'grep -R notes src',
    'grep -r TOKEN --include=.env',
    'grep -r TOKEN --exclude-dir={.git,dist}',
    "grep -r TOKEN --exclude=x --include='*.ts'",
    'git -C .. status',
    'cd {src,x}; cat ../outside/notes.txt',
    'grep -f.env README.md',
    'grep --file=.env README.md',
    'rg -uu TOKEN',
    'rg -g .env TOKEN',
    'rg -uu TOKEN -g !?',
    "rg -uu TOKEN -g '*' -g '=!*'",
    "rg TOKEN link -g 'link/*'",
    "rg TOKEN src/../keys -g 'src/**'",
    'grep -r [T]O',
    'diff . src',
    'git show HEAD:.env',
    'git diff --no-index a b',
    'echo $API_KEY',
    'jq -n env',
  ]
  await expectActions(bash, { ask })
})

test.runIf(process.platform === 'linux')('a link whose name is not UTF-8 is not followed unasked', async () => {
  const { bash, workspace } = await openPolicy()
  symlinkSync('../.env', Buffer.from(workspace.path('src/caf\xe9'), 'latin1'))
  await expectActions(bash, { ask: ['cat src/*', 'grep -R TOKEN src'], allow: ['grep -r TOKEN src', 'cat src/*.ts'] })
})

test('outside a repository, a git diff of folders asks when one holds a secret', async () => {
  const { bash, workspace } = await openPolicy()
  expect(await bash('git diff . src')).toBe('allow')
  rmSync(workspace.path('.git'), { recursive: true })
  await expectActions(bash, { ask: ['git diff . src'], allow: ['git diff README.md src/a.ts'] })
})

test('a rule for one command covers neither its neighbours nor its redirections', async () => {
  const { bash } = await openPolicy({
    permission: { bash: { 'git *': 'allow', 'make > *.log': 'allow', make: 'allow' } },
  })
  await expectActions(bash, {
    allow: [
      'git status && git diff',
      'git',
      'git add .env',
      'git commit -m "$(cat <<\'E\'\na `b`\nE\n)"',
      'git push 2>&1 | tail',
      'make > build.log',
    ],
    ask: [
      'git status && touch p',
      'git log $(touch p)',
      'git log > p',
      'git log >& p',
      'gitk',
      'GIT_PAGER=x git log',
      'make > p',
    ],
  })
})

test('a deny sees through quotes, paths and wrappers', async () => {
  const { bash } = await openPolicy({
    permission: { bash: { '*': 'allow', 'git push*': 'deny' }, edit: { '*.lock': 'deny' } },
  })
  await expectActions(bash, {
    allow: ['echo git push > notes', 'echo $((1 + 1))', 'cat .env'],
    ask: ['$GIT push', 'git pu"sh'],
    deny: [
      'git  "push"',
      '/usr/bin/git push',
      'A=1 git push',
      'git -C src push',
      'timeout 5 env git push',
      "sh -c 'ls; git push'",
      'eval git push',
      'echo x > yarn.lock',
    ],
  })
})

test('a configured ask holds for read-only commands too', async () => {
  await expectActions((await openPolicy({ permission: { bash: { '*': 'ask', pwd: 'allow' } } })).bash, {
    ask: ['ls'],
    allow: ['pwd'],
  })
})

test('a file that may not be read may not be read by a command either', async () => {
  const { bash } = await openPolicy({ permission: { read: { 'src/*': 'deny' } } })
  await expectActions(bash, { deny: ['cat src/a.ts'], ask: ['rg a'], allow: ['cat README.md'] })
})

test('the sandbox lifts the default question, and never a configured one', async () => {
  const { bash } = await openPolicy({
    sandbox: 'workspace-write',
    permission: { bash: { 'npm publish*': 'ask', 'rm *': 'deny' } },
  })
  await expectActions(bash, { allow: ['touch p > q', 'ls ..'], ask: ['npm publish', 'cat .env'], deny: ['rm p'] })
})

const NESTINGS = [
  (inner, other) => `${other} && ${inner}`,
  (inner, other) => `{ ${inner}\n} | ${other}`,
  (inner, other) => `${other} &\n${inner}`,
  (inner, other) => `if ${other}; then ${inner}\nfi`,
  (inner) => `( ${inner}\n)`,
  (inner) => `echo "$( ${inner}\n)"`,
  (inner) => `cat <<< "$( ${inner}\n)"`,
  (inner) => `case a in a) ${inner}\n;; esac`,
  (inner) => `for x in a; do ${inner}\ndone`,
]
const HIDING_PLACES = [
  'touch p',
  'git log `touch p`',
  'git diff <(touch p)',
  'cat <<E\n`touch p`\nE',
  'git log ${x:-$(touch p)}',
  'X=$(touch p) git log',
  'git log 2> $(touch p)',
  '[[ $(touch p) ]]',
  'git log $(( $(touch p) ))',
  'git log {a,$(touch p)}',
]
const nested = (cores) =>
  fc
    .tuple(
      fc.constantFrom(...cores),
      fc.array(fc.tuple(fc.constantFrom(...NESTINGS), fc.constantFrom('ls', 'git status')), { maxLength: 4 }),
    )
    .map(([core, layers]) => layers.reduce((inner, [nest, other]) => nest(inner, other), core))

test.each([
  ['allow', READING.filter((command) => !command.includes('rg ') && !command.includes('grep')), {}],
  ['ask', HIDING_PLACES, { 'git *': 'allow' }],
  ['deny', HIDING_PLACES, { '*': 'allow', 'touch *': 'deny' }],
])('a command keeps its verdict of %s however deep it is nested', async (action, cores, rules) => {
  const { bash } = await openPolicy({ permission: { bash: rules } })
  const property = fc.asyncProperty(nested(cores), async (line) => void expect(await bash(line)).toBe(action))
  await fc.assert(property, { seed: 1, numRuns: 150 })
})

test('any jumble of shell syntax gets a verdict, and one that starts with a write is never allowed', async () => {
  const { bash } = await openPolicy()
  const piece = fc.constantFrom(
    ...'ls cat cd a .. * ~ \' " ` $ $( ${ ( ) { } [ ] ; & | < > << \\ # = if do'.split(' '),
    ' ',
    '\n',
  )
  const property = fc.asyncProperty(fc.array(piece, { maxLength: 16 }), async (pieces) => {
    expect(await bash(`touch p ${pieces.join('')}`)).toBe('ask')
  })
  await fc.assert(property, { seed: 1, numRuns: 500 })
  expect(await bash(`${'$('.repeat(20_000)}ls`)).toBe('ask')
})

test('a reading command of any repeated shape gets a verdict, and asks once it is too long to examine', async () => {
  const { bash, read } = await openPolicy()
  const property = fc.asyncProperty(
    fc.constantFrom('sed ', 'sed s/', 'grep -', 'rg a ', 'git branch -l ', 'git ', 'printf ', 'cat ', 'cat {', 'cd '),
    fc.constantFrom('a', 'a ', 'a/', 'a,', 'n', '-n ', '-C . ', '[a]', '[', '*/', '%1', ':', 'p\\;', '.env.'),
    async (start, piece) => {
      expect(['allow', 'ask']).toContain(await bash(start + piece.repeat(300)))
      expect(await bash(start + piece.repeat(5000))).toBe('ask')
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 60 })
  const deep = 'a/'.repeat(100_000)
  expect([await bash('ls;'.repeat(1400)), await bash(`cat < ${deep}`), await read(deep)]).toEqual([
    'ask',
    'ask',
    'deny',
  ])
})
