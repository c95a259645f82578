import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.{ts,tsx}'],
    exclude: ['test/live/**', 'test/fixtures/**'],
    globalSetup: 'test/support/build.ts',
    // Tests wait for conditions, so these only bound a hang on a busy machine.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 30_000, interval: 10 } },
    maxWorkers: 2,
  },
})
