// Agents are other people's programs, so they run only where they can reach nothing but loopback.
import { spawnSync } from "node:child_process";
import { networkInterfaces, userInfo } from "node:os";

/**
 * Runs a command in a new network namespace with no other environment than `env`, and returns its
 * exit status. All of its output goes to stderr.
 */
export function runOffline(command: string[], env: Record<string, string>): number {
  const unshare = unshareArguments();
  if (spawnSync("unshare", [...unshare, "true"], { env, stdio: ["ignore", 2, 2] }).status !== 0) {
    throw new Error("Real agents need Linux with unshare, ip, and user namespaces allowed.");
  }
  const { status } = spawnSync("unshare", [...unshare, ...command], {
    env: { ...env, SIDEBENCH_OFFLINE: "1" },
    stdio: ["ignore", 2, 2],
  });
  return status ?? 1;
}

function unshareArguments(): string[] {
  const isolate = ["--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
  const { uid, gid } = userInfo();
  if (uid === 0) return isolate;
  // The namespace maps root only to run `ip`. As root, Codex would collide with the real root's
  // folder in /tmp.
  return ["--map-root-user", ...isolate, "unshare", `--map-user=${uid}`, `--map-group=${gid}`];
}

export function assertOffline(): void {
  const interfaces = Object.keys(networkInterfaces()).join();
  if (process.env.SIDEBENCH_OFFLINE !== "1" || interfaces !== "lo") {
    throw new Error("Agents start only in a namespace with no network. Use `npm run test:agents`.");
  }
}
