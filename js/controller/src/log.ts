export const LEVELS = ['debug', 'info', 'warn', 'error'] as const;
export type Level = (typeof LEVELS)[number];
export type Log = Record<Level, (message: string, fields?: Record<string, unknown>) => void>;

/** Errors quote the server and the kubeconfig, and either may hold a URL with a password. */
export const maskPasswords = (text: string): string => text.replace(/(:\/\/[^\s"/:]*:)[^\s"/]*@/g, '$1***@');

/** One JSON object a line, on standard output. */
export function createLog(least: Level): Log {
  const at = (level: Level) => (message: string, fields?: Record<string, unknown>) => {
    if (LEVELS.indexOf(level) < LEVELS.indexOf(least)) return;
    const line = JSON.stringify({ time: new Date().toISOString(), level, message, ...fields });
    process.stdout.write(`${maskPasswords(line)}\n`);
  };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

export const describe = (error: unknown): string => (error instanceof Error ? error.message : String(error));
