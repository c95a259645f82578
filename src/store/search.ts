/** Whether `text` holds every word of `query`, in any order and any case. */
export function matches(query: string, text: string): boolean {
  const searched = text.toLowerCase()
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => searched.includes(word))
}
