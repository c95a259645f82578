// Measures the built binary, and prints Markdown tables of medians. Linux only: CPU and memory come from /proc.
import { existsSync } from 'node:fs'
import { availableParallelism, loadavg } from 'node:os'
import { join } from 'node:path'
import { Command, InvalidArgumentError } from 'commander'
import { median } from 'simple-statistics'
import { planTables } from './plan.js'
import { ROOT, readAgent } from './support/agent.js'
import { table } from './support/table.js'

const tiller = readAgent(join(import.meta.dirname, 'agents/tiller.json'))

function parseRounds(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number, 1 or more.')
  return Number(text)
}

function parsePeer(path) {
  try {
    return readAgent(path)
  } catch (error) {
    throw new InvalidArgumentError(error.message)
  }
}

/** Columns take turns within each round, so that a change in the machine's load falls on them alike. */
async function rowsOf({ name, subject, once, measures }, columns, rounds) {
  const samples = new Map()
  const failed = new Set()
  for (let round = 1; round <= (once ? 1 : rounds); round++) {
    for (const [column, measure] of measures.entries()) {
      if (failed.has(column)) continue
      console.error(`${name}: ${columns[column]}, round ${round}`)
      try {
        for (const [figure, value] of Object.entries(await measure())) {
          if (!samples.has(figure))
            samples.set(
              figure,
              measures.map(() => []),
            )
          samples.get(figure)[column].push(value)
        }
      } catch (error) {
        console.error(`${name} failed: ${error.message}`)
        failed.add(column)
        process.exitCode = 1
      }
    }
  }
  return [...samples].map(([figure, byColumn]) => [
    subject ? `${subject}: ${figure}` : figure,
    byColumn.map((values, column) => (failed.has(column) ? Number.NaN : median(values))),
  ])
}

const names = planTables(tiller).map(({ group, scenarios }) => [group, ...scenarios.map(({ name }) => name)])
const listing = names.map(([group, ...scenarios]) => `  ${group}: ${scenarios.join(', ')}`).join('\n')
const program = new Command('npm run bench --')
  .argument('[scenario...]', 'groups or single scenarios; all by default')
  .option('--rounds <count>', 'how often to run each', parseRounds, 3)
  .option('--peer <file>', 'another agent for the speed group, described as in test/bench/agents/pi.json', parsePeer)
  .addHelpText('after', `\nScenarios:\n${listing}`)
  .parse()
const { rounds, peer } = program.opts()
const unknown = program.args.find((name) => !names.flat().includes(name))
if (unknown) program.error(`There is no scenario "${unknown}". These exist:\n${listing}`)
if (process.platform !== 'linux') program.error('The benchmark needs Linux.')
if (!existsSync(join(ROOT, 'dist/cli.js'))) program.error('Run `npm run build` first.')

// An orderly exit removes the scratch folders.
process.once('SIGINT', () => process.exit(130))

const isWanted = (name) => program.args.length === 0 || program.args.includes(name)
const machine = `${availableParallelism()} cores, load ${loadavg()[0].toFixed(1)} at the start`
const report = [`Node ${process.versions.node}, ${machine}. Rounds: ${rounds}.`]
for (const plan of planTables(tiller, peer)) {
  const rows = []
  for (const scenario of plan.scenarios) {
    if (isWanted(plan.group) || isWanted(scenario.name)) rows.push(...(await rowsOf(scenario, plan.columns, rounds)))
  }
  if (rows.length > 0) report.push(table(plan, rows))
}
console.log(report.join('\n\n'))
