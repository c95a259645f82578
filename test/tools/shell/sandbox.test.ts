import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { createServer } from 'node:net'
import { describe, expect, onTestFinished, test } from 'vitest'
import { sandboxProblem } from '../../../src/process/sandbox.ts'
import { startTools } from '../../support/tools.ts'

async function start(sandbox, options = {}) {
  const rig = await startTools({ config: { sandbox }, attended: false, ...options })
  return Object.assign(rig, { run: (command) => rig.call('bash', { command }) })
}

test.runIf(process.platform === 'linux')(
  'without a working sandbox, a command is refused and not run unconfined',
  async () => {
    const { run, workspace } = await start('workspace-write', { env: { PATH: '/no-such-folder' } })
    expect((await run('echo x > made')).text).toMatch(/not run.*bubblewrap \(bwrap\) is not installed/)
    expect(existsSync(workspace.path('made'))).toBe(false)
  },
)

describe.skipIf(await sandboxProblem(process.env))('in the sandbox', () => {
  test('a command changes the project without asking, and nothing beyond it', async () => {
    const { run, workspace } = await start('workspace-write', { git: true, files: { 'tiller.json': '{}' } })
    expect((await run('echo x > made && git status --short')).text).toBe('?? made\n')
    for (const path of ['../beyond', '.git/hooks/pre-commit', 'tiller.json']) {
      expect((await run(`echo x > ${path}`)).outcome, path).toBe('error')
    }
    expect([existsSync(workspace.path('../beyond')), workspace.read('tiller.json')]).toEqual([false, '{}'])
  })

  test('read-only leaves only temporary files, which last from one command to the next', async () => {
    const { run, workspace } = await start('read-only')
    await run('echo kept > "$TMPDIR/note"; touch made')
    expect((await run('cat "$TMPDIR/note"')).text).toBe('kept\n')
    expect(existsSync(workspace.path('made'))).toBe(false)
  })

  test("the user's keys are hidden", async () => {
    const { run } = await start('workspace-write', { files: { '../home/.ssh/id_rsa': 'PRIVATE' } })
    const { text } = await run(`sh -c 'cat ~/.ssh/id_rsa ~/.config/tiller/tiller.json'`)
    expect(text).not.toMatch(/PRIVATE|apiKey/)
    expect(text).toContain('id_rsa')
  })

  test.each(['read-only', 'workspace-write'])(
    "stored keys and a server's password are hidden under %s",
    async (mode) => {
      const { run, workspace } = await start(mode)
      const { paths } = await workspace.project()
      const files = [`${paths.data}/mcp-auth.json`, `${paths.project}/servers.json`]
      for (const file of files) workspace.write(file, 'PRIVATE')
      const { text } = await run(`cat ${files.join(' ')}`)
      expect(text).not.toContain('PRIVATE')
      expect(text).toContain('servers.json')
    },
  )

  test('a server on this machine cannot be reached', async () => {
    const server = createServer((socket) => socket.destroy())
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => void server.close())
    const command = `: < /dev/tcp/127.0.0.1/${server.address().port}`
    expect((await (await start('workspace-write')).run(command)).text).toMatch(/refused|not permitted/i)
  })

  test('a job can be stopped', async () => {
    const rig = await start('workspace-write')
    await rig.call('bash', { command: 'touch started; sleep 600', run_in_background: true })
    await rig.until(() => existsSync(rig.workspace.path('started')))
    expect((await rig.call('kill_shell', { shell_id: 'job_1' })).summary).toBe('stopped')
  })
})
