// The `fitout` program for each platform. This runs on all three systems, and needs no npm package.

import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { Failure, run } from '../lib/run.js';
import { targetDir, toolEnv } from '../lib/tools.js';

/** @typedef {{ programs: Record<string, string>, leftOut: string[] }} Programs The paths are by platform. */

/** Rust's name for each platform. */
export const TARGETS = {
  'linux-amd64': 'x86_64-unknown-linux-gnu',
  'linux-arm64': 'aarch64-unknown-linux-gnu',
  'darwin-amd64': 'x86_64-apple-darwin',
  'darwin-arm64': 'aarch64-apple-darwin',
  'windows-amd64': 'x86_64-pc-windows-msvc',
};

/** @param {string} platform */
export const programName = (platform, name = 'fitout') => (platform.startsWith('windows') ? `${name}.exe` : name);

/** @param {string[]} args */
const askRust = (...args) => run('rustc', ['--print', ...args], { stdio: 'pipe' }).trim();

/** Why this machine cannot build for a target, if it cannot. @param {string} target */
function obstacleTo(target) {
  if (!existsSync(askRust('target-libdir', '--target', target))) return `Rust has no library for ${target} here`;
  const host = askRust('host-tuple');
  // Apple's linker serves both of its processors.
  if (host === target || [host, target].every((name) => name.endsWith('-darwin'))) return undefined;
  const linker = `CARGO_TARGET_${target.toUpperCase().replaceAll('-', '_')}_LINKER`;
  return process.env[linker] ? undefined : `${linker} names no linker`;
}

/** @param {string} platform @param {string} target */
function compile(platform, target) {
  const cargoHome = process.env.CARGO_HOME ?? join(homedir(), '.cargo');
  // macOS has no static C library. On Windows this spares users the Visual C++ runtime.
  const linking = platform.startsWith('darwin') ? [] : ['-Ctarget-feature=+crt-static'];
  const env = {
    ...toolEnv,
    CARGO_PROFILE_RELEASE_STRIP: 'symbols',
    // These keep the builder's home folder and the date out of the file.
    CARGO_ENCODED_RUSTFLAGS: [...linking, `--remap-path-prefix=${cargoHome}=/cargo`].join('\x1f'),
    ...(platform.startsWith('windows') ? {} : { CFLAGS: `-ffile-prefix-map=${cargoHome}=/cargo` }),
    SOURCE_DATE_EPOCH: '0',
  };
  const lookups = platform.startsWith('linux') ? ['--', '-Clink-arg=scripts/release/static-glibc.c'] : [];
  run('cargo', ['rustc', '--locked', '--release', '--bin', 'fitout', '--target', target, ...lookups], { env });
  return join(targetDir, target, 'release', programName(platform));
}

/** Refuses a Linux program that would not start in an image with no C library. @param {string} path */
export function checkIsStatic(path) {
  const PT_INTERP = 3;
  const file = readFileSync(path);
  if (file.toString('latin1', 0, 5) !== '\x7fELF\x02') throw new Failure(`${path} is not a 64-bit Linux program`);
  const [start, size, count] = [Number(file.readBigUInt64LE(32)), file.readUInt16LE(54), file.readUInt16LE(56)];
  const segments = Array.from({ length: count }, (_, index) => file.readUInt32LE(start + index * size));
  if (segments.includes(PT_INTERP)) {
    throw new Failure(`${path} is not static\nhelp: build it with \`npm run build:programs\``);
  }
}

/**
 * @param {(platform: string, target: string) => { path: string } | { obstacle: string }} obtain
 * @returns {Programs}
 */
function forEachPlatform(obtain) {
  /** @type {Programs} */
  const { programs, leftOut } = { programs: {}, leftOut: [] };
  for (const [platform, target] of Object.entries(TARGETS)) {
    const result = obtain(platform, target);
    if ('obstacle' in result) {
      leftOut.push(`the program for ${platform}: ${result.obstacle}`);
      continue;
    }
    if (platform.startsWith('linux')) checkIsStatic(result.path);
    programs[platform] = result.path;
  }
  return { programs, leftOut };
}

/** Compiles those that this machine can. */
export const buildPrograms = () =>
  forEachPlatform((platform, target) => {
    const obstacle = obstacleTo(target);
    return obstacle ? { obstacle } : { path: compile(platform, target) };
  });

/** Takes those that `npm run build:programs` has put into a folder. @param {string} folder */
export function findPrograms(folder) {
  const found = forEachPlatform((platform) => {
    const path = join(folder, platform, programName(platform));
    return existsSync(path) ? { path } : { obstacle: 'it is not among those given' };
  });
  if (Object.keys(found.programs).length > 0) return found;
  throw new Failure(`${folder} holds no program\nhelp: each has a folder of its own, as in linux-amd64/fitout`);
}
