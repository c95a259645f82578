import type { Project } from '../../protocol/project.ts'
import type { Runtime } from '../../protocol/runtime.ts'
import { Composer } from '../../store/composer/composer.ts'
import { draftFile } from './draft-file.ts'
import { localFiles } from './local-files.ts'
import type { Terminal } from './terminal.ts'

/** A composer on this machine's files, editor and clipboard. */
export function openComposer(
  project: Project,
  runtime: Runtime,
  terminal: Pick<Terminal, 'handOver'>,
  isElsewhere = false,
): Composer {
  return new Composer({
    projectDocument: project.projectDocument,
    draftFile: draftFile(project),
    files: localFiles(isElsewhere ? undefined : project.directory, project.paths.home),
    listFiles: () => runtime.send('file.list', {}),
    editOutside: async (text) => (await import('./outside-editor.ts')).editOutside(text, project, terminal),
    clipboardImage: async () => (await import('./clipboard-image.ts')).saveClipboardImage(project),
    keepFile: async (content, extension) => (await import('./kept-files.ts')).keepFile(project, content, extension),
  })
}
