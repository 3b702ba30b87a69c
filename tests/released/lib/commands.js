// Commands, flags and their allowed values, as the help texts give them.

/** The entries under the headings of a help text, each on one line. */
function entries(help) {
  return help
    .split(/^Examples?:/m)[0]
    .split(/\n(?= {2}[-<[a-z]| {6}--|\S)/)
    .filter((entry) => entry.startsWith(' '))
    .map((entry) => entry.trim().replace(/\s+/g, ' '));
}

function parameters(command, help) {
  return entries(help).flatMap((entry) => {
    const { short, long, value } = /^(?:(?<short>-\w), )?(?<long>--[\w-]+)?(?<value> ?\[?<| [A-Z[]{2})?/.exec(
      entry,
    ).groups;
    if (!long && !value) return [];
    const name = `${command} ${long ?? 'ARGUMENT'}`;
    const choices = /\[possible values: (.+?)]|One of (.+?) \[/.exec(entry);
    const allowed = (choices?.[1] ?? choices?.[2])?.split(', ') ?? [];
    const usual = choices && /\[default: (\S+)]/.exec(entry)?.[1];
    return [
      long && value ? `${name} VALUE` : name,
      ...(short ? [`${name} is also ${short}`] : []),
      ...allowed.map((choice) => `${name} allows ${choice}`),
      ...(usual ? [`${name} defaults to ${usual}`] : []),
    ];
  });
}

export function commandNames(build) {
  const help = build.fitout(['-h']);
  const commands = [...help.split('Options:')[0].matchAll(/^ {2}(?!help)([a-z-]+) /gm)].map(([, name]) => name);
  return [
    ...parameters('fitout', help),
    ...commands.flatMap((name) => [`fitout ${name}`, ...parameters(`fitout ${name}`, build.fitout([name, '-h']))]),
    ...parameters('fitout-controller', build.controllerHelp()),
  ];
}
