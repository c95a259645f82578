import { execa } from 'execa'

export default async function build() {
  await execa('node', ['scripts/build.js'], { stdio: 'inherit' })
}
