import { existsSync } from 'node:fs'
import { mkdir, readdir, rm, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { isRunning } from '../../common/processes.ts'
import { runGit } from '../../process/git.ts'
import type { Project } from '../../protocol/project.ts'

const AUTHOR = ['user.name=Tiller', 'user.email=tiller@localhost']

/** The Git worktrees of arenas. Each arena's folder starts with its process id, so a crashed one can be told apart. */
export class Worktrees {
  private readonly home: string

  constructor(private readonly project: Project) {
    this.home = join(project.paths.project, 'worktrees')
  }

  folderFor(arenaID: string): string {
    return join(this.home, `${process.pid}-${arenaID}`)
  }

  /** A commit of the files as they are now, uncommitted work included. The user's index and branches stay as they are. */
  async baseCommit(folder: string): Promise<string> {
    const { root } = this.project
    await this.git(root, ['rev-parse', '--verify', 'HEAD']).catch(() => {
      throw new Error('An arena needs a Git repository with at least one commit.')
    })
    await mkdir(folder, { recursive: true, mode: 0o700 })
    const env = { GIT_INDEX_FILE: join(folder, 'index') }
    await this.git(root, ['read-tree', 'HEAD'], env)
    await this.git(root, ['add', '--all'], env)
    const tree = await this.git(root, ['write-tree'], env)
    return (await this.git(root, ['commit-tree', '--no-gpg-sign', '-p', 'HEAD', '-m', 'Arena', tree.trim()])).trim()
  }

  async add(path: string, commit: string): Promise<void> {
    await this.git(this.project.root, ['worktree', 'add', '--quiet', '--detach', path, commit])
    // Without its packages, no attempt could pass a check.
    const packages = join(this.project.root, 'node_modules')
    if (existsSync(packages) && !existsSync(join(path, 'node_modules')))
      await symlink(packages, join(path, 'node_modules'))
  }

  /** Saves what the attempt changed as a patch, and returns a line about its size. */
  async savePatch(path: string, commit: string, patchFile: string): Promise<string> {
    await this.git(path, ['add', '--all'])
    const diff = ['diff-index', '--cached', commit]
    const paths = ['--', '.', ':(exclude)node_modules']
    await this.git(path, [...diff, '--patch', '--binary', `--output=${patchFile}`, ...paths])
    return (await this.git(path, [...diff, '--shortstat', ...paths])).trim()
  }

  /** All of it, or nothing. */
  async apply(patchFile: string): Promise<void> {
    await this.git(this.project.root, ['apply', '--whitespace=nowarn', patchFile])
  }

  async remove(folder: string): Promise<void> {
    for (const name of await readdir(folder).catch(() => [])) {
      // This fails for what is not a worktree, and that goes with the folder.
      await this.git(this.project.root, ['worktree', 'remove', '--force', '--force', join(folder, name)]).catch(
        () => {},
      )
    }
    await rm(folder, { recursive: true, force: true })
  }

  async removeAbandoned(): Promise<void> {
    for (const name of await readdir(this.home).catch(() => [])) {
      if (!isRunning(Number.parseInt(name, 10))) await this.remove(join(this.home, name))
    }
  }

  private git(cwd: string, args: string[], env: NodeJS.ProcessEnv = {}): Promise<string> {
    return runGit(args, { cwd, env: { ...this.project.env, ...env }, settings: AUTHOR })
  }
}
