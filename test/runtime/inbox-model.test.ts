// The real runtime beside a few lists that say what the inbox promises, under random orders of everything that can happen.
import { copyFileSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { hostRuntime } from '../../src/cli/host.ts'
import { journalOf } from '../support/journals.ts'
import { startModelServer } from '../support/model-server.ts'
import { attachClient } from '../support/rig.ts'
import { createWorkspace } from '../support/workspace.ts'

class Inbox {
  /** Rows in order. One whose steer is pending keeps its place. */
  rows = []
  pending = []
  applied = []
  busy = false

  get waiting() {
    return this.rows.filter((row) => !this.pending.includes(row))
  }
  get inLine() {
    return this.waiting.filter(({ paused }) => !paused)
  }
  remove(...gone) {
    this.rows = this.rows.filter((row) => !gone.includes(row))
  }
  startNext() {
    const [next] = this.inLine
    if (this.busy || !next) return
    this.remove(next)
    this.applied.push(next.text)
    this.busy = true
  }
  applySteers() {
    this.applied.push(...this.pending.map(({ text }) => text))
    this.remove(...this.pending.splice(0))
  }
  breakOff() {
    this.rows = [...this.pending, ...this.waiting]
    for (const row of this.rows) row.paused = true
    this.pending = []
    this.busy = false
  }
}

const pickRow = ({ inbox, client }, index) => {
  const at = index % inbox.waiting.length
  return { row: inbox.waiting[at], id: client.state.queue[at] }
}

const ACTIONS = {
  async queue({ inbox, client, fresh }) {
    const text = fresh()
    await client.prompt(text)
    inbox.rows.push({ text })
  },
  async steer({ inbox, client, fresh }, _, delivery) {
    const text = fresh()
    const { status } = await client.steer(text, { delivery })
    expect(status).toBe(inbox.busy ? 'accepted' : 'rejected')
    if (inbox.busy) inbox.pending.push({ text })
    if (delivery === 'now') inbox.applySteers()
  },
  async promote({ inbox, client }, _, delivery) {
    await client.send('queue.promote', { delivery })
    const promoted = inbox.busy ? inbox.inLine : []
    inbox.pending.push(...promoted)
    if (delivery === 'now' && promoted.length > 0) inbox.applySteers()
  },
  async withdraw({ inbox, client }, index) {
    if (inbox.pending.length === 0) return
    const at = index % inbox.pending.length
    await client.send('session.withdraw', {
      clientID: client.state.inputs.get(client.state.pending[at]).steering.clientID,
    })
    inbox.pending.splice(at, 1)
  },
  async edit(world, index) {
    const { row, id } = pickRow(world, index)
    if (!row) return
    row.text = world.fresh()
    await world.client.runtime.send('queue.edit', { id, text: row.text })
  },
  async cancel(world, index) {
    const { row, id } = pickRow(world, index)
    if (!row) return
    await world.client.runtime.send('queue.cancel', { id })
    world.inbox.remove(row)
  },
  async togglePause(world, index) {
    const { row, id } = pickRow(world, index)
    if (!row) return
    await world.client.runtime.send(row.paused ? 'queue.resume' : 'queue.pause', { id })
    row.paused = !row.paused
  },
  async finishStep({ inbox, answer }) {
    if (!inbox.busy) return
    await answer('ok')
    inbox.busy = inbox.pending.length > 0
    inbox.applySteers()
  },
  async fail({ inbox, answer }) {
    if (!inbox.busy) return
    await answer({ status: 400 })
    inbox.breakOff()
  },
  async stop({ inbox, client }) {
    await client.send('session.abort')
    inbox.breakOff()
  },
  async crash(world) {
    // What an orderly close adds is thrown away, which leaves the journal as a kill would.
    const path = await journalOf(world.workspace, world.client.sessionID)
    copyFileSync(path, `${path}.crashed`)
    await world.client.runtime.close()
    copyFileSync(`${path}.crashed`, path)
    await world.open(world.client.sessionID)
    world.inbox.breakOff()
  },
}

function observed({ state }) {
  const inputs = (ids) => ids.map((id) => state.inputs.get(id))
  return {
    waiting: inputs(state.queue).map(({ text, status }) => `${text} ${status}`),
    pending: inputs(state.pending).map(({ text }) => text),
    applied: state.messages.flatMap(({ role, parts }) => (role === 'user' ? [parts[0].text] : [])),
    busy: state.turn !== undefined,
  }
}

const expected = ({ waiting, pending, applied, busy }) => ({
  waiting: waiting.map(({ text, paused }) => `${text} ${paused ? 'paused' : 'queued'}`),
  pending: pending.map(({ text }) => text),
  applied,
  busy,
})

test('in any order of events, each acknowledged text is waiting, applied once or removed by the user, and order holds', async () => {
  const replies = new Map()
  const model = await startModelServer((request) => new Promise((resolve) => replies.set(request, resolve)))
  const workspace = createWorkspace({ config: { ...model.config, snapshots: false } })
  let texts = 0

  const names = fc.constantFrom(...Object.keys(ACTIONS), 'queue', 'queue', 'queue', 'steer', 'finishStep')
  const actions = fc.array(fc.tuple(names, fc.nat(5), fc.constantFrom('boundary', 'boundary', 'now')), {
    minLength: 5,
    maxLength: 25,
    size: 'max',
  })
  const property = fc.asyncProperty(actions, async (script) => {
    const inbox = new Inbox()
    const sentTexts = () => model.requests.at(-1)?.messages.flatMap(({ text }) => text.match(/text-\d+/g) ?? [])
    const world = {
      inbox,
      workspace,
      fresh: () => `text-${texts++}`,
      answer: async (reply) => (await world.client.until(() => replies.get(model.requests.at(-1))))(reply),
      async open(sessionID) {
        const runtime = hostRuntime(await workspace.project(), { attended: true })
        world.client = await attachClient(runtime, sessionID ?? (await runtime.send('session.create', {})).id)
      },
    }
    await world.open(undefined)
    try {
      for (const [name, ...choices] of [['queue'], ...script]) {
        await ACTIONS[name](world, ...choices)
        inbox.startNext()
        await expect.poll(() => observed(world.client), { interval: 1 }).toEqual(expected(inbox))
        if (inbox.busy) await expect.poll(sentTexts, { interval: 1 }).toEqual(inbox.applied)
      }
    } finally {
      await world.client.runtime.close()
    }
  })
  await fc.assert(property, { seed: 11, numRuns: Number(process.env.TILLER_PROPERTY_RUNS ?? 30), endOnFailure: true })
})
