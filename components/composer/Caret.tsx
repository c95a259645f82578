import { type DOMElement, measureElement, useCursor } from 'ink'
import { type RefObject, useLayoutEffect, useState } from 'react'

interface Props {
  box: RefObject<DOMElement | null>
  x: number
  y: number
}

/** Puts the terminal's own cursor at a cell of `box`, where an input method shows what is being composed. */
export function Caret({ box, x, y }: Props): null {
  const origin = (): { x: number; y: number } => (box.current ? measureElement(box.current) : { x: 0, y: 0 })
  // Ink reads these as it writes each frame, so the cursor follows a box that other panes have moved.
  useCursor().setCursorPosition({
    get x() {
      return origin().x + x
    },
    get y() {
      return origin().y + y
    },
  })
  // The caret that this one replaces may clear the cursor later in the same commit, so it is set once more.
  const [, setMounted] = useState(false)
  useLayoutEffect(() => setMounted(true), [])
  return null
}
