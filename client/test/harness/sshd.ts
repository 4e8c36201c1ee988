// Simulates a remote machine on loopback: the system's sshd, with its own user and home, in a
// sandbox that hides the test's workspace and home.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { basename, dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import type { AtEnd, Bench } from "./bench";
import { commandsWhere } from "./processes";
import { startProxy } from "./proxy";

const SSHD = "/usr/sbin/sshd";
const USER = "far";
/** The sandbox's user is not root, so sshd neither changes user nor needs /run/sshd. */
const ID = "1000";
const WAIT_OPTIONS = { timeout: 30_000, interval: 20 };

/** More keys for the executor's table in `config.toml`. */
export type ExecutorKeys = Record<string, string | string[]>;

export type Sshd = Awaited<ReturnType<typeof startSshd>>;

export async function startSshd(bench: Bench, atEnd: AtEnd = onTestFinished) {
  if (!fs.existsSync(SSHD) || !hasBubblewrap()) {
    throw new Error("Install sshd and bubblewrap (apt install openssh-server bubblewrap).");
  }
  const own = (name: string) => join(bench.scratch, "far", name);
  const home = own("home");
  const temporary = own("tmp");
  const port = await freePort();
  for (const folder of [home, temporary]) fs.mkdirSync(folder, { recursive: true });
  for (const key of ["host-key", "user-key"]) {
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "", "-f", own(key)]);
  }
  fs.writeFileSync(own("passwd"), `${USER}:x:${ID}:${ID}::${home}:/bin/sh\n`);
  fs.writeFileSync(own("known-hosts"), `box ${fs.readFileSync(own("host-key.pub"), "utf8")}`);
  const config = {
    ListenAddress: `127.0.0.1:${port}`,
    HostKey: own("host-key"),
    AuthorizedKeysFile: own("user-key.pub"),
    AuthenticationMethods: "publickey",
    PidFile: own("pid"),
    StrictModes: "no",
    UsePAM: "no",
    SetEnv: `TMPDIR=${temporary}`,
  };
  const lines = Object.entries(config).map(([key, value]) => `${key} "${value}"\n`);
  fs.writeFileSync(own("config"), lines.join(""));

  const sandbox = [
    ...["--dev-bind", "/", "/", "--die-with-parent"],
    ...["--unshare-user", "--uid", ID, "--gid", ID, "--ro-bind", own("passwd"), "/etc/passwd"],
    // The tmpfs on `temporary` hides the remote side's sockets from the daemon.
    ...[bench.root, dirname(bench.home), temporary].flatMap((folder) => ["--tmpfs", folder]),
  ];
  const server = spawn("bwrap", [...sandbox, SSHD, "-D", "-e", "-f", own("config")], {
    env: { PATH: process.env.PATH },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(server, "exit");
  let log = "";
  server.stderr.on("data", (text) => (log += text));
  atEnd(async () => {
    server.kill("SIGKILL");
    await exited;
  });
  const listener = () => fs.existsSync(own("pid")) && fs.readFileSync(own("pid"), "utf8").trim();
  const pid = await vi.waitUntil(() => listener() || server.exitCode !== null, WAIT_OPTIONS);
  if (pid === true) throw new Error(`sshd exited: ${log}`);

  const processes = () => commandsBeside(pid);
  // After the relay closes, wait for the remote processes to end, so that their folder can be
  // removed.
  atEnd(() => vi.waitUntil(() => processes().length === 0, WAIT_OPTIONS).then(() => {}));
  const relay = await startProxy(`tcp://127.0.0.1:${port}`, atEnd, { records: false });
  const options = [
    ...["IdentitiesOnly=yes", "IdentityAgent=none", "HostKeyAlias=box"],
    ...[`UserKnownHostsFile=${own("known-hosts")}`, "GlobalKnownHostsFile=/dev/null"],
  ];
  const sshArguments = [
    ...["-F", "/dev/null", "-p", new URL(relay.url).port, "-l", USER, "-i", own("user-key")],
    ...options.flatMap((option) => ["-o", option]),
  ];

  return {
    home,
    /** The command lines of all remote processes, apart from the listener. */
    processes,
    /** Cuts every connection, and refuses new ones until `restore`. */
    cut: relay.drop,
    restore: relay.restore,
    /** Adds this server to the daemon's settings, as an executor of this name. */
    declare(name: string, more: ExecutorKeys = {}) {
      const keys = { type: "ssh", host: "127.0.0.1", ssh_args: sshArguments, ...more };
      const table = Object.entries(keys).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
      const text = ["", `[executors.${name}]`, ...table, ""].join("\n");
      fs.appendFileSync(join(bench.home, "config.toml"), text);
    },
    /** A run's copy of the workspace, in the executor's default folder. */
    folderOf: (runId: string) => join(home, ".sidebench/remote/runs", runId, basename(bench.root)),
  };
}

function hasBubblewrap(): boolean {
  return spawnSync("bwrap", ["--version"]).status === 0;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** The other processes in the mount namespace of `pid`. */
function commandsBeside(pid: string): string[] {
  const namespace = (id: string) => fs.readlinkSync(`/proc/${id}/ns/mnt`);
  const sandbox = namespace(pid);
  return commandsWhere((id) => id !== pid && namespace(id) === sandbox);
}
