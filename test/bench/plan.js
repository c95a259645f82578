import { diagnostics, installed, manySessions } from './scenarios/costs.js'
import { scale } from './scenarios/scale.js'
import { experiments, profiles } from './scenarios/sizes.js'
import { speed } from './scenarios/speed.js'
import { onStage } from './support/stage.js'

/**
 * The tables to print. A scenario has a `measure` for each column, which resolves to figures by name.
 * One marked `once` gives the same figures every time, or takes many samples itself.
 */
export function planTables(tiller, peer) {
  const agents = peer ? [tiller, peer] : [tiller]
  const onTiller = (measure, variant) => () => onStage(tiller, (stage) => measure(stage, variant))
  return [
    {
      group: 'speed',
      title: 'Speed',
      columns: agents.map(({ name }) => name),
      ratio: peer && { title: 'Ratio', of: (ours, theirs) => ours / theirs },
      scenarios: Object.entries(speed).map(([name, measure]) => ({
        name,
        measures: agents.map((agent) => () => onStage(agent, measure)),
      })),
    },
    {
      group: 'scale',
      title: 'Scale',
      columns: ['A tenth', 'Full size'],
      ratio: { title: 'Growth', of: (tenth, full) => full / tenth },
      scenarios: Object.entries(scale).map(([name, { job, size, measure }]) => ({
        name,
        subject: job,
        measures: [onTiller(measure, size / 10), onTiller(measure, size)],
      })),
    },
    {
      group: 'costs',
      title: 'Cost',
      columns: [tiller.name],
      scenarios: [
        { name: 'installed', once: true, measures: [installed] },
        { name: 'diagnostics', measures: [diagnostics] },
        { name: 'many-sessions', once: true, measures: [manySessions] },
      ],
    },
    {
      group: 'sizes',
      title: 'Size',
      columns: [tiller.name],
      scenarios: [{ name: 'profiles', once: true, measures: [onTiller(profiles)] }],
    },
    {
      group: 'sizes',
      title: 'Experiment',
      columns: ['Off', 'On'],
      ratio: { title: 'Change', of: (off, on) => on - off },
      scenarios: Object.entries(experiments).map(([name, measure]) => ({
        name,
        subject: `\`${name}\``,
        once: true,
        measures: [onTiller(measure, false), onTiller(measure, true)],
      })),
    },
  ]
}
