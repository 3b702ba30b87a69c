// Stand-ins for public images, made from this machine's own programs. They need a static busybox.

import { execFileSync } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { node, toolsDir, which } from '../../scripts/lib/tools.js';
import { copyEntry, tarOfFolder } from '../../scripts/release/archive.js';
import { addImage, addIndex, emptyImage } from '../../scripts/release/oci.js';

export const ARCHITECTURE = process.arch === 'x64' ? 'amd64' : process.arch;

/** Writes busybox, and at most one program with the libraries that it loads. Gives the image's name for skopeo. */
export function standIn(folder, name, { program, entrypoint } = {}) {
  const tar = tarOfFolder((files) => {
    const copy = (from, to) => copyEntry({ from, to, isProgram: true }, files);
    copy(which('busybox'), 'bin/busybox');
    for (const applet of ['cat', 'sh', 'sleep', 'test']) symlinkSync('busybox', join(files, 'bin', applet));
    // No two images share a layer, so a node that runs one has pulled it.
    writeFileSync(join(files, 'name'), name);
    if (!program) return;
    copy(program, join('usr/local/bin', basename(program)));
    for (const library of execFileSync('ldd', [program], { encoding: 'utf8' }).match(/\/\S+/g)) {
      copy(library, library.includes('/.tools/') ? join('usr/local/lib', basename(library)) : library);
    }
  });
  const layout = join(folder, name);
  const settings = { Env: ['PATH=/usr/local/bin:/bin', 'LD_LIBRARY_PATH=/usr/local/lib'], Entrypoint: entrypoint };
  addIndex(layout, [addImage(layout, emptyImage(ARCHITECTURE), tar, settings)], `localhost/${name}`, '1');
  return `oci:${layout}`;
}

/** A base for each of Fitout's images, by the image's name. */
export const standInBases = (folder) => ({
  'fitout-controller': standIn(folder, 'node', { program: node(22) }),
  'fitout-console-plugin': standIn(folder, 'nginx', { program: join(toolsDir, 'nginx/sbin/nginx') }),
  fitout: standIn(folder, 'busybox'),
});
