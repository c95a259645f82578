// Kills a real server at random moments while a client queues and steers. TILLER_KILLS sets how often.
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { startModelServer } from '../support/model-server.ts'
import { call, occurrences } from '../support/script.ts'
import { createWorkspace } from '../support/workspace.ts'

const KILLS = Number(process.env.TILLER_KILLS ?? 8)
const KILLS_A_SESSION = 10
const PASSWORD = 'campaign-password'

async function serve(workspace) {
  const child = workspace.tiller(['serve', '--port', '0'])
  let output = ''
  while (!/listening on (\S+)\s/.test(output)) output += (await once(child.stdout, 'data'))[0]
  const url = /listening on (\S+)/.exec(output)[1]
  async function ask(path, body) {
    const headers = { authorization: `Basic ${btoa(`tiller:${PASSWORD}`)}`, 'content-type': 'application/json' }
    const response = await fetch(url + path, {
      method: body ? 'POST' : 'GET',
      headers,
      body: body && JSON.stringify(body),
    })
    return response.json()
  }
  return { child, ask }
}

test('no acknowledged text is lost or repeated, and no command runs twice', {
  timeout: 90_000 + KILLS * 5000,
}, async () => {
  let commands = 0
  const model = await startModelServer(({ messages }) => {
    model.requests.length = 0
    return messages.at(-1).role === 'tool'
      ? { text: ['All ', sleep(5), 'done'] }
      : call('bash', { command: `echo run-${commands++}. >> runs.log` })
  })
  const workspace = createWorkspace({
    config: { ...model.config, permission: 'allow' },
    files: { 'runs.log': '' },
    env: { TILLER_SERVER_PASSWORD: PASSWORD },
  })
  const rounds = fc.sample(
    fc.record({ lifetime: fc.integer({ min: 0, max: 500 }), moves: fc.infiniteStream(fc.nat(4)) }),
    { seed: 5, numRuns: KILLS, unbiased: true },
  )
  let server = await serve(workspace)
  let session
  let sent
  let acknowledged = 0

  async function act(move, { ask }) {
    if (move === 4) {
      const [row] = await ask(`/task-queue?sessionID=${session.id}&status=paused`)
      return row && ask(`/task-queue/${row.id}/${sent.size % 2 ? 'steer' : 'resume'}`, {})
    }
    const text = `text-${sent.size}.`
    sent.set(text, 'in doubt')
    const { generation } = move < 2 ? {} : await ask(`/session/${session.id}/steering`)
    const answer = generation
      ? await ask(`/session/${session.id}/steering`, {
          expectedGeneration: generation,
          clientID: `c${sent.size}`,
          text,
          delivery: move === 2 ? 'now' : 'boundary',
        })
      : await ask(`/session/${session.id}/prompt_async`, { parts: [{ type: 'text', text }] })
    const taken = ['accepted', 'applied', 'queued', 'running'].includes(answer.status)
    sent.set(text, taken ? 'acknowledged' : 'refused')
    if (taken) acknowledged++
  }

  for (const [round, { lifetime, moves }] of rounds.entries()) {
    if (round % KILLS_A_SESSION === 0) {
      session = await server.ask('/session', {})
      sent = new Map()
    }
    const doomed = server
    await act(0, doomed)
    const killed = sleep(lifetime).then(() => doomed.child.kill('SIGKILL') && doomed.child)
    try {
      for (const move of moves) await act(move, doomed).then(() => sleep(10))
    } catch (error) {
      if (!doomed.child.killed) throw error
    }
    await killed

    server = await serve(workspace)
    const messages = await server.ask(`/session/${session.id}/message`)
    const rows = await server.ask(`/task-queue?sessionID=${session.id}`)
    expect(rows.filter(({ status }) => status === 'queued' || status === 'running')).toEqual([])
    const places = [
      ...messages.flatMap(({ info, parts }) => (info.role === 'user' ? [parts[0].text] : [])),
      ...rows.flatMap(({ status, payload }) => (status === 'paused' ? [payload.text] : [])),
    ].join()
    for (const [text, fate] of sent) {
      expect({ acknowledged: [1], refused: [0], 'in doubt': [0, 1] }[fate], text).toContain(occurrences(places, text))
    }
  }
  const runs = workspace.read('runs.log').split('\n')
  expect(runs).toEqual([...new Set(runs)])
  if (process.env.TILLER_KILLS)
    console.log(`${KILLS} kills, ${acknowledged} acknowledged texts, ${runs.length - 1} commands`)
})
