import { ripgrep } from './ripgrep.ts'

/** Tiller may be started in a home folder, or at the root of the disk. */
const MAX_FILES = 500_000

/** The files under `directory` that are not ignored, relative to it and in no particular order. */
export async function listProjectFiles(directory: string): Promise<string[]> {
  const paths: string[] = []
  await ripgrep(['--files', '--null'], { cwd: directory, separator: '\0' }, (path) => paths.push(path) < MAX_FILES)
  return paths
}
