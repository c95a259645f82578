import type { ReactNode } from 'react'
import { useStore } from 'zustand'
import type { Notice } from '../src/store/tui.ts'
import { useTui, useUi } from './parts/context.ts'
import { atMost, wrapped } from './parts/lines.ts'
import { Rows } from './parts/Rows.tsx'
import { hang } from './text/wrap.ts'
import { glyphs, paint } from './theme.ts'

const MARKS = {
  info: paint.accent(glyphs.info),
  warning: paint.warning(glyphs.warning),
  error: paint.error(glyphs.failed),
}

const noticeLines = ({ level, text }: Notice, width: number, rows: number): string[] =>
  hang(`${MARKS[level]} `, atMost(wrapped(text, width - 2), rows, width - 2))

/** What became of the user's last action or, failing that, why no model can be used. */
export function Notices({ width }: { width: number }): ReactNode {
  const notice = useUi((ui) => ui.notice)
  const problem = useUi((ui) => ui.modelProblem)
  const failure = useStore(useTui().view, ({ state }) => state.lastTurn?.error)
  if (notice) return <Rows lines={noticeLines(notice, width, 3)} />
  // A turn that failed for this reason has said so in the transcript.
  if (!problem || problem === failure) return null
  return <Rows lines={noticeLines({ level: 'warning', text: problem }, width, 8)} />
}
