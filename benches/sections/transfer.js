// `fitout copy`, and `save` with `load`, beside skopeo and crane, between two real registries on loopback.

import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { randomFillSync } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { installCopiers, installRegistryTools } from '../../scripts/lib/install.js';
import { cli } from '../../scripts/lib/tools.js';
import * as site from '../../tests/registry/site.js';
import { mib } from '../lib/measure.js';
import { median } from '../lib/quantile.js';
import { releaseCli } from '../lib/subjects.js';

const MIB = 1 << 20;
const SAMPLES = 3;
/** A tool that takes longer than this runs once. */
const SLOW_SECONDS = 60;
const TICKS_PER_SECOND = 100;

/** @param {string} command */
const each = (command) => `while read -r path; do ${command}; done < paths.txt`;
const SKOPEO = 'skopeo copy -q --all --preserve-digests';
const MIRROR = '--mirror "$SOURCE=$MIRROR"';
/** Each job's script for each tool. A layout in a folder is the peers' fastest way to store each blob once. */
const JOBS = {
  copy: {
    fitout: `fitout copy pod.yaml ${MIRROR}`,
    skopeo: each(`${SKOPEO} "docker://$SOURCE/$path" "docker://$MIRROR/$path"`),
    crane: each('crane copy "$SOURCE/$path" "$MIRROR/$path"'),
  },
  'save and load': {
    fitout: `fitout save pod.yaml --archive carried; fitout load carried ${MIRROR}`,
    skopeo: [
      each(`${SKOPEO} "docker://$SOURCE/$path" "oci:carried:$path"`),
      each(`${SKOPEO} "oci:carried:$path" "docker://$MIRROR/$path"`),
    ].join('; '),
    // It pushes a layout only as one image, so each has a folder, and those share their blobs.
    crane: [
      'mkdir -p carried/blobs',
      each(
        'mkdir -p "carried/$path"; ln -s "$PWD/carried/blobs" "carried/$path"; crane pull --format=oci "$SOURCE/$path" "carried/$path"',
      ),
      each('crane push "carried/$path" "$MIRROR/$path"'),
    ].join('; '),
  },
};

/** Random bytes after gzip's mark, as no tool looks further. @param {number} size */
function layerOf(size) {
  const layer = Buffer.allocUnsafe(size);
  for (let at = 0; at < size; at += 64 * MIB) randomFillSync(layer, at, Math.min(64 * MIB, size - at));
  layer.set([0x1f, 0x8b, 8]);
  return layer;
}

/** @typedef {Awaited<ReturnType<site.Registry['pushBlob']>>} Descriptor */

/** @param {site.Registry} registry @param {string} path @param {Descriptor[]} layers */
async function pushImage(registry, path, layers) {
  const rootfs = { type: 'layers', diff_ids: layers.map(({ digest }) => digest) };
  const settings = Buffer.from(JSON.stringify({ architecture: 'amd64', os: 'linux', rootfs }));
  const config = await registry.pushBlob(path, 'application/vnd.oci.image.config.v1+json', settings);
  const manifest = { mediaType: site.MANIFEST, config, layers };
  return /** @type {const} */ ([`${path}:1`, (await registry.pushManifest(path, '1', manifest)).digest]);
}

/** 100 images on five bases of 80 and 30 MiB, each with 12 and 4 MiB of its own. @param {site.Registry} registry */
async function pushFleet(registry) {
  const images = [];
  /** @param {string} path @param {number[]} sizes */
  const push = (path, sizes) =>
    Promise.all(sizes.map((size) => registry.pushBlob(path, site.LAYER, layerOf(size * MIB))));
  for (let base = 0; base < 5; base++) {
    const shared = await push(`base-${base}`, [80, 30]);
    for (let app = 0; app < 20; app++) {
      const path = `team-${base}/app-${app}`;
      for (const { digest } of shared)
        await registry.call('POST', `/v2/${path}/blobs/uploads/?mount=${digest}&from=base-${base}`);
      images.push(await pushImage(registry, path, [...shared, ...(await push(path, [12, 4]))]));
    }
  }
  return images;
}

/** @param {site.Registry} registry */
async function pushLarge(registry) {
  return [await pushImage(registry, 'model', [await registry.pushBlob('model', site.LAYER, layerOf(2e9))])];
}

/** @param {site.Registry} registry */
function cpuSeconds({ pid }) {
  const fields = readFileSync(`/proc/${String(pid)}/stat`, 'utf8').split(' ');
  return (Number(fields[13]) + Number(fields[14])) / TICKS_PER_SECOND;
}

/**
 * One run into an empty mirror, with no cache from the run before.
 * @param {string} script @param {site.Registry} source @param {(readonly [string, string])[]} images
 */
async function measure(script, source, images) {
  const mirror = await site.Registry.start('mirror', { isOpen: true });
  try {
    const programs = site.isolatedEnv(cli('release'), ...site.copierPaths());
    const env = { ...programs, SSL_CERT_FILE: site.caFile, SOURCE: source.host, MIRROR: mirror.host };
    execFileSync('sync');
    const before = cpuSeconds(source);
    const timed = ['--format=%e %U %S %M', '--output=time.txt', 'bash', '-euc', script];
    await promisify(execFile)('time', timed, { cwd: site.home, env, maxBuffer: 64 * MIB });
    const registries = cpuSeconds(source) - before + cpuSeconds(mirror);
    const [wall = 0, user = 0, system = 0, kibibytes = 0] = readFileSync(join(site.home, 'time.txt'), 'utf8')
      .split(' ')
      .map(Number);
    for (const [name, digest] of images) {
      const headers = await mirror.call('HEAD', `/v2/${name.replace(':', '/manifests/')}`);
      assert.equal(headers['docker-content-digest'], digest);
    }
    return { wall, cpu: user + system, registries, memory: kibibytes / 1024 };
  } finally {
    mirror.stop();
    for (const name of ['mirror', 'carried', '.local']) rmSync(join(site.home, name), { recursive: true, force: true });
  }
}

/** @param {string} title @param {site.Registry} source @param {(readonly [string, string])[]} images */
async function* compare(title, source, images) {
  site.write('paths.txt', images.map(([name]) => `${name}\n`).join(''));
  site.write('pod.yaml', site.podOf(images.map(([name]) => `${source.host}/${name}`)));
  for (const [job, scripts] of Object.entries(JOBS)) {
    const tools = Object.entries(scripts).map(([name, script]) => ({
      name,
      script,
      runs: /** @type {Awaited<ReturnType<typeof measure>>[]} */ ([]),
    }));
    for (let sample = 0; sample < SAMPLES; sample++) {
      for (const { script, runs } of tools) {
        if ((runs[0]?.wall ?? 0) < SLOW_SECONDS) runs.push(await measure(script, source, images));
      }
    }
    const walls = tools.map(({ runs }) => median(runs.map(({ wall }) => wall)));
    for (const { name, runs } of tools) {
      /** @param {'wall' | 'cpu' | 'registries'} key */
      const seconds = (key) => `${median(runs.map((run) => run[key])).toFixed(1)} s`;
      const figure = `${seconds('wall')}; CPU ${seconds('cpu')}, and ${seconds('registries')} in the registries`;
      yield { what: `${title}, ${job}: ${name}`, figure };
    }
    const ratio = (walls[0] ?? 0) / Math.min(...walls.slice(1));
    yield {
      what: 'wall time, beside the faster peer',
      figure: ratio.toFixed(2),
      target: 'at most 0.5',
      met: ratio <= 0.5,
    };
    const memory = Math.max(...(tools[0]?.runs ?? []).map((run) => run.memory));
    yield { what: 'peak memory', figure: mib(memory), target: 'under 100 MiB', met: memory < 100 };
  }
}

export default async function* transfer() {
  installRegistryTools();
  installCopiers();
  releaseCli();
  const source = await site.Registry.start('source', { isOpen: true });
  try {
    yield* compare('100 images', source, await pushFleet(source));
    yield* compare('one 2 GB layer', source, await pushLarge(source));
  } finally {
    source.stop();
    rmSync(source.folder, { recursive: true, force: true });
  }
}
