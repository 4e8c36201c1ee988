// Processes as /proc shows them, which includes those in an agent's own PID namespace.
import * as fs from "node:fs";

/** The command lines of the live processes whose current folder is `folder`. */
export function commandsIn(folder: string): string[] {
  return fs.readdirSync("/proc").flatMap((entry) => {
    try {
      if (!/^\d+$/.test(entry) || fs.readlinkSync(`/proc/${entry}/cwd`) !== folder) return [];
      return [fs.readFileSync(`/proc/${entry}/cmdline`, "utf8").replaceAll("\0", " ").trim()];
    } catch {
      return []; // It has ended, or is another user's.
    }
  });
}
