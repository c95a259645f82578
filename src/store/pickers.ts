import { ago, elapsed } from './durations.ts'
import { openPicker } from './picker.ts'
import { switchSession } from './sessions.ts'
import { say, sessionOf, type Tui } from './tui.ts'

async function select(tui: Tui, choice: { model?: string; variant?: string | null }): Promise<void> {
  const sessionID = await sessionOf(tui)
  await tui.outbox.inOrder(() => tui.runtime.send('session.select', { sessionID, ...choice }))
  say(tui, choice.model ? `Model: ${choice.model}` : `Effort: ${choice.variant ?? 'default'}`)
}

export async function pickModel(tui: Tui, query: string): Promise<void> {
  // A provider may serve models that no list names.
  if (/^[^/\s]+\/\S+$/.test(query)) return select(tui, { model: query })
  await openPicker(tui, { title: 'Model', query, empty: 'No provider is set up. Run `tiller auth`.' }, async () =>
    (await tui.runtime.send('model.list', {})).map(({ ref, limit, reasoning }) => ({
      label: ref,
      detail: [limit.context && `${Math.round(limit.context / 1000)}k context`, reasoning && 'reasoning']
        .filter(Boolean)
        .join(' · '),
      current: ref === tui.ui.getState().model?.ref,
      choose: () => select(tui, { model: ref }),
    })),
  )
}

export async function pickEffort(tui: Tui, level: string): Promise<void> {
  if (level) return select(tui, { variant: level === 'default' ? null : level })
  await openPicker(tui, { title: 'Reasoning effort', empty: 'This model has no effort levels.' }, async () => {
    const { variants } = await tui.runtime.send('model.current', { sessionID: await sessionOf(tui) })
    const chosen = tui.view.getState().state.selection.variant ?? null
    return (variants.length > 0 ? [null, ...variants] : []).map((variant) => ({
      label: variant ?? 'default',
      current: variant === chosen,
      choose: () => select(tui, { variant }),
    }))
  })
}

export function pickSession(tui: Tui, query: string): Promise<void> {
  return openPicker(
    tui,
    { title: 'Resume a session', query, empty: 'This project has no other session.' },
    async () => {
      const current = await sessionOf(tui)
      return (await tui.runtime.send('session.list', {}))
        .filter(({ id, parentID }) => id !== current && !parentID)
        .map(({ id, title, time, forkedFrom }) => ({
          label: title,
          detail: `${forkedFrom ? 'fork · ' : ''}${ago(time.updated)}`,
          keywords: id,
          choose: () => switchSession(tui, id),
        }))
    },
  )
}

export function pickJob(tui: Tui): Promise<void> {
  return openPicker(tui, { title: 'Background jobs', verb: 'stop', empty: 'Nothing runs in the background.' }, () =>
    tui.view.getState().live.jobs.map(({ id, kind, title, startedAt, origin }) => ({
      label: title,
      detail: `${id} · ${kind} · ${elapsed(Date.now() - startedAt)}${origin === 'steer' ? ' · moved by a steer' : ''}`,
      async choose() {
        await tui.runtime.send('job.stop', { sessionID: await sessionOf(tui), id })
        say(tui, `Stopped ${id}.`)
      },
    })),
  )
}

export function pickSubagent(tui: Tui): Promise<void> {
  return openPicker(tui, { title: 'Steer a subagent', empty: 'No subagent is running.' }, () =>
    tui.view.getState().live.children.map((subagent) => ({
      label: subagent.title,
      choose: () => tui.ui.setState({ subagent }),
    })),
  )
}
