const PATIENCE_MS = 90_000

/** `complaint` is called for the error's text when the promise takes too long. */
export function patiently(promise, complaint) {
  let timer
  const tooLate = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(complaint())), PATIENCE_MS).unref()
  })
  return Promise.race([promise, tooLate]).finally(() => clearTimeout(timer))
}
