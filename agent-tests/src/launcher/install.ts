// Finds Node and installs the pinned agents. It never runs an agent's code.
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";

/** The path of the Node that the agents run on. */
export function findNode(): string {
  const print = (expression: string) =>
    execFileSync(process.env.SIDEBENCH_NODE ?? "node", ["-p", expression])
      .toString()
      .trim();
  if (parseInt(print("process.versions.node")) < 22) {
    throw new Error("The agents need Node 22 or later. Set SIDEBENCH_NODE to its binary.");
  }
  return print("process.execPath");
}

/** Installs a pinned package into `folder` unless it is there, and returns its `node_modules`. */
export function install(pinned: string, folder: string): string {
  const packages = join(folder, "node_modules");
  const lock = fs.readFileSync(join(pinned, "package-lock.json"), "utf8");
  // The receipt is written last, so that an interrupted install is repeated.
  const receipt = join(packages, ".installed-from");
  if (fs.existsSync(receipt) && fs.readFileSync(receipt, "utf8") === lock) return packages;

  console.error(`Installing ${folder}`);
  fs.cpSync(pinned, folder, { recursive: true });
  // Install scripts are off, because they would run the agents with a network. Warnings are off,
  // because npm may run on another Node than the agents.
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  const npm = spawnSync("npm", ["ci", "--prefix", folder, ...flags], { stdio: ["ignore", 2, 2] });
  if (npm.status !== 0) throw new Error(`npm could not install ${pinned}.`);
  fs.writeFileSync(receipt, lock);
  return packages;
}
