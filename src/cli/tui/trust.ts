import { setTrusted } from '../../config/trust.ts'
import type { Project } from '../../protocol/project.ts'
import type { Screen } from './run.ts'

const TRUST = 'Trust this folder'

/** Asks only when the answer would change something. True when the folder has just become trusted. */
export async function settleTrust({ withheld, root, userDocument }: Project, screen: Screen): Promise<boolean> {
  if (withheld.length === 0) return false
  const answer = await screen.ask({
    question: "Use this project's settings?",
    detail: [
      `${root} has settings that can run code, redirect a key or widen permissions:`,
      ...withheld.map((setting) => `  ${setting}`),
    ].join('\n'),
    options: [
      { label: 'Go on without them', description: 'asks again next time' },
      { label: TRUST, description: 'from now on' },
    ],
  })
  if (answer === TRUST) await setTrusted(userDocument, root, true)
  return answer === TRUST
}
