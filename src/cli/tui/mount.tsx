import { type Instance, render, useApp } from 'ink'
import type { ReactNode } from 'react'
import { App } from '../../../components/App.tsx'
import type { KeyedTui } from '../../../components/panes/context.ts'
import { frameStream } from '../../../components/transcript/frame-stream.ts'

export interface Mounted extends Pick<Instance, 'waitUntilExit' | 'waitUntilRenderFlush' | 'unmount'> {
  /** Takes the live area off the screen while `work` runs. */
  pause(work: () => Promise<void>): Promise<void>
}

export function mount(tui: KeyedTui): Mounted {
  let pause: Mounted['pause'] = (work) => work()
  function Root(): ReactNode {
    pause = useApp().suspendTerminal
    return <App tui={tui} />
  }
  const { waitUntilExit, waitUntilRenderFlush, unmount } = render(<Root />, {
    stdout: frameStream(process.stdout),
    // Ink would otherwise draw nothing wherever CI is set.
    interactive: true,
    exitOnCtrlC: false,
    // The session view batches streamed text itself, so a limit here would only delay keys.
    maxFps: 1000,
  })
  return { waitUntilExit, waitUntilRenderFlush, unmount, pause: (work) => pause(work) }
}
