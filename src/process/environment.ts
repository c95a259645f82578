/** Nobody is at a command's keyboard: an editor fails at once, a pager prints, and Git asks for no password. */
const UNATTENDED = {
  EDITOR: 'false',
  VISUAL: 'false',
  GIT_EDITOR: 'true',
  GIT_SEQUENCE_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GH_PAGER: 'cat',
  MANPAGER: 'cat',
  TERM: 'dumb',
}

/** The user's environment without the server's password, with which a command could approve its own requests. */
export function commandEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const { TILLER_SERVER_PASSWORD: _, ...inherited } = env
  return { ...inherited, ...UNATTENDED }
}
