import { type Instance, render, useApp } from 'ink'
import type { ReactNode } from 'react'
import { App } from '../../../components/App.tsx'
import type { KeyedTui } from '../../../components/parts/context.ts'
import { frameStream } from '../terminal/frame-stream.ts'
import { RenderGate } from './render-gate.ts'

export interface Mounted extends Pick<Instance, 'waitUntilExit' | 'waitUntilRenderFlush' | 'unmount'> {
  /** Takes the live area off the screen while `work` runs. */
  pause(work: () => Promise<void>): Promise<void>
}

export function mount(source: KeyedTui, gate: RenderGate): Mounted {
  const store = gate.behind(source.composer.store)
  const composer = new Proxy(source.composer, {
    get: (real, name) => (name === 'store' ? store : Reflect.get(real, name)),
  })
  // A session's changes come in bursts, and each burst gets one frame. Keys do not wait for it.
  const bursts = new RenderGate()
  source.view.subscribe(() => bursts.closeBriefly())
  const tui = { ...source, composer, view: bursts.behind(source.view), ui: bursts.behind(gate.behind(source.ui)) }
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
  return {
    waitUntilExit,
    unmount,
    pause: (work) => pause(work),
    waitUntilRenderFlush() {
      bursts.open()
      return waitUntilRenderFlush()
    },
  }
}
