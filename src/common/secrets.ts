const REDACTED = '[redacted]'
/** Shorter values, such as the `none` that local servers take as a key, would match ordinary words. */
const MIN_SECRET_LENGTH = 12

const known = new Set<string>()

/** Marks a key, token or password in use, so that `withoutSecrets` removes it wherever it turns up. */
export function registerSecret(secret: string | undefined): void {
  if (secret && secret.length >= MIN_SECRET_LENGTH) known.add(secret)
}

export function withoutSecrets(text: string): string {
  let clean = text
  for (const secret of known) clean = clean.replaceAll(secret, REDACTED)
  return clean
}

const SECRET_NAME = String.raw`[\w.-]{0,40}(?:api[_-]?key|access[_-]?key|private[_-]?key|secret|token|passw(?:or)?d|credentials?|authorization)[\w.-]{0,40}`
const ASSIGNMENT = new RegExp(
  String.raw`(\b${SECRET_NAME}\\?["']?\s{0,8}[:=]\s{0,8})(?:\\?"[^"\n]*"?|'[^'\n]*'?|(?:Bearer |Basic )?[^\s,;&]+)`,
  'gi',
)
const WELL_KNOWN =
  /\b(?:sk-[\w-]{20,}|gh[pousr]_\w{30,}|AKIA[0-9A-Z]{16}|AIza[\w-]{35})|(?<=:\/\/[^\s:/@]{1,100}:)[^\s@/]{1,200}(?=@)/g

/** Also removes what merely looks like a credential, for text that is quoted out of its place. */
export const withoutCredentials = (text: string): string =>
  withoutSecrets(text).replace(ASSIGNMENT, `$1${REDACTED}`).replace(WELL_KNOWN, REDACTED)
