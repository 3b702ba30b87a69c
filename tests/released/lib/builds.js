// A build is a command line and a package. A release is the folder that was recorded from one.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { cli, root } from '../../../scripts/lib/tools.js';

export const RELEASES_DIR = join(root, 'tests/released');

/** Every recorded release. */
export const releases = readdirSync(RELEASES_DIR)
  .filter((name) => /^\d+\.\d+\.\d+$/.test(name))
  .map((version) => ({ version, dir: join(RELEASES_DIR, version) }));

export class Build {
  /** `tree` is a checkout in which the package is built. The default is this one. */
  constructor(tree = root, binary = cli()) {
    this.tree = tree;
    this.binary = binary;
    this.controller = join(tree, 'pkg/dist/controller.js');
  }

  /** The standard output of the command line, which must succeed. */
  fitout(args, cwd) {
    return output(this.binary, args, cwd);
  }

  controllerHelp() {
    return output(process.execPath, [this.controller, '--help']);
  }
}

function output(command, args, cwd) {
  const { status, stdout, stderr, error } = spawnSync(command, args, { cwd, encoding: 'utf8' });
  if (status !== 0) throw new Error(`${command} ${args.join(' ')}: ${error?.message ?? stderr}`);
  return stdout;
}
