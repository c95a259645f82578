import type { ReactNode } from 'react'
import { useUi } from './parts/context.ts'
import { atMost, wrapped } from './parts/lines.ts'
import { Rows } from './parts/Rows.tsx'
import { truncate } from './text/wrap.ts'
import { paint } from './theme.ts'

export function Guide({ width }: { width: number }): ReactNode {
  const guide = useUi((ui) => ui.guide)
  if (!guide) return null
  const inner = width - 2
  const lines = [
    paint.strong(paint.accent(truncate(guide.title, inner))),
    ...atMost(wrapped(guide.text, inner), 3, inner),
  ]
  return <Rows lines={lines.map((line) => `${paint.accent('┃')} ${line}`)} />
}
