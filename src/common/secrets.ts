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
