// The core's texts name flags. A page names its own controls in their place.

import type { Host } from '../host.ts';

const FLAG = /(?:\b(pass) )?`--?([a-z][a-z-]*)(?: ([^`]+))?`/g;
const BUTTONS = ['image-path', 'ignore-image'];
/** Where one alternative of a help text ends, and the next begins. */
const ALTERNATIVE = /(; |, or (?=[a-z]+ [^`]))/;

/** A flag that the page lacks is left as it is. */
export function withControls(text: string, controls: Host['controls'] = {}): string {
  return text.replace(FLAG, (whole, pass: string | undefined, flag: string, value: string | undefined) => {
    if (!Object.hasOwn(controls, flag)) return whole;
    const name = `“${controls[flag] ?? ''}”`;
    if (BUTTONS.includes(flag)) return `choose ${name} under Images`;
    return `${pass ? 'set ' : ''}${name}${value ? ` (\`${value.replaceAll("'", '')}\`)` : ''}`;
  });
}

/** Leaves out each alternative that needs a flag which the page lacks. */
export function helpWithControls(help: string, controls: Host['controls']): string {
  const parts = ['', ...withControls(help.replace(/on the command line, /g, ''), controls).split(ALTERNATIVE)];
  const kept = parts.flatMap((part, index) => (index % 2 === 1 && !/`-/.test(part) ? [parts[index - 1], part] : []));
  return kept.slice(1).join('');
}
