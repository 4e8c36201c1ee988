// Finds the daemon's home, and builds the key under which its credentials are stored.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { link, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

export function daemonHome(): string {
  return resolve(process.env.SIDEBENCH_HOME || join(homedir(), ".sidebench"));
}

/**
 * Local and remote windows share their secrets, and their daemons can have the same home and ports.
 * Host names repeat and change, so a random id in the extension's storage folder, which is on the
 * daemon's machine, tells them apart.
 */
export async function daemonKey(storageFolder: string, home: string): Promise<string> {
  const file = join(storageFolder, "machine-id");
  if (!existsSync(file)) {
    const id = randomUUID();
    const draft = `${file}.${id}`;
    await mkdir(storageFolder, { recursive: true });
    await writeFile(draft, id);
    try {
      // Unlike a rename, a link does not replace the id of a window that came first.
      await link(draft, file);
    } catch (error) {
      if (!existsSync(file)) throw error;
    } finally {
      await rm(draft);
    }
  }
  return `${await readFile(file, "utf8")}:${home}`;
}
