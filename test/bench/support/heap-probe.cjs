// Loaded into the agent. On SIGUSR2 it collects garbage, and writes the size of what is left to HEAP_FILE.
const { writeFileSync } = require('node:fs')

process.on('SIGUSR2', async () => {
  const session = new (require('node:inspector/promises').Session)()
  session.connect()
  await session.post('HeapProfiler.collectGarbage')
  session.disconnect()
  writeFileSync(process.env.HEAP_FILE, String(process.memoryUsage().heapUsed))
})
