// Processes as /proc shows them, which includes those in an agent's own PID namespace.
import * as fs from "node:fs";

/** The command lines of the live processes whose id passes the test. */
export function commandsWhere(test: (pid: string) => boolean): string[] {
  return fs.readdirSync("/proc").flatMap((entry) => {
    try {
      if (!/^\d+$/.test(entry) || !test(entry)) return [];
      return [fs.readFileSync(`/proc/${entry}/cmdline`, "utf8").replaceAll("\0", " ").trim()];
    } catch {
      return []; // It has ended, or is another user's.
    }
  });
}

/** The command lines of the processes whose current folder is `folder`. */
export function commandsIn(folder: string): string[] {
  return commandsWhere((pid) => fs.readlinkSync(`/proc/${pid}/cwd`) === folder);
}
