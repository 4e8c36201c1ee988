// Agents are other people's programs, so they run only where they can reach nothing but loopback.
import { spawnSync } from "node:child_process";
import { networkInterfaces } from "node:os";

/**
 * Runs a command in a new network namespace with no other environment than `env`, and returns its
 * exit status. All of its output goes to stderr.
 */
export function runOffline(command: string[], env: Record<string, string>): number {
  const user = process.getuid?.() === 0 ? [] : ["--map-root-user"];
  const unshare = [...user, "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
  if (spawnSync("unshare", [...unshare, "true"], { env, stdio: ["ignore", 2, 2] }).status !== 0)
    throw new Error("Real agents need Linux with unshare, ip, and user namespaces allowed.");
  const { status } = spawnSync("unshare", [...unshare, ...command], {
    env: { ...env, SIDEBENCH_OFFLINE: "1" },
    stdio: ["ignore", 2, 2],
  });
  return status ?? 1;
}

export function assertOffline(): void {
  const interfaces = Object.keys(networkInterfaces()).join();
  if (process.env.SIDEBENCH_OFFLINE !== "1" || interfaces !== "lo")
    throw new Error("Agents start only in a namespace with no network. Use `npm run test:agents`.");
}
