// A real daemon in a throwaway home, with one workspace. It ends with the test that started it.
import { execFile, execFileSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { onTestFinished, vi } from "vitest";
import { Client } from "../../src";
import { assetOverrides } from "./assets";

export type Files = Record<string, string | Buffer>;
/** Registers a clean-up. The default runs it after the current test. */
export type AtEnd = (cleanUp: () => void | Promise<void>) => void;

interface Options {
  git?: boolean;
  /** The name of the workspace's folder. */
  folder?: string;
  atEnd?: AtEnd;
}

export function daemonBinary(): string {
  const binary = process.env.SIDEBENCH_BIN;
  if (!binary || !fs.existsSync(binary)) {
    throw new Error("Set SIDEBENCH_BIN to a sidebench binary.");
  }
  return resolve(binary);
}

export class Bench {
  readonly scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "sidebench-")));
  readonly root: string;
  readonly home = join(this.scratch, "home", ".sidebench");
  /** A folder for the test's own programs. It is first on the daemon's PATH. */
  readonly bin = join(this.scratch, "bin");
  readonly env: Record<string, string> = {
    PATH: `${this.bin}${delimiter}${process.env.PATH ?? ""}`,
    LANG: "C.UTF-8",
    HOME: dirname(this.home),
    SIDEBENCH_HOME: this.home,
    ...assetOverrides(),
  };
  url = "";
  companionUrl = "";
  token = "";
  private daemon: ChildProcess | undefined;

  private constructor(folder: string) {
    this.root = join(this.scratch, folder);
  }

  static async start(
    files: Files = {},
    { git = false, folder = "project", atEnd = onTestFinished }: Options = {},
  ): Promise<Bench> {
    const bench = new Bench(folder);
    atEnd(async () => {
      await bench.stop();
      fs.rmSync(bench.scratch, { recursive: true, force: true });
    });
    fs.mkdirSync(bench.home, { recursive: true, mode: 0o700 });
    fs.mkdirSync(bench.root);
    bench.write("../home/.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n");
    for (const [path, content] of Object.entries(files)) bench.write(path, content);
    if (git) {
      bench.git("init", "-q", "-b", "main");
      bench.git("add", "-A");
      bench.git("commit", "-q", "--allow-empty", "-m", "First commit");
    }
    await bench.serve();
    return bench;
  }

  /** The owner's client. */
  get client(): Client {
    return new Client({ url: this.url, token: () => this.token });
  }

  get api() {
    return this.client.workspace(this.root);
  }

  /** Starts the daemon: on free ports the first time, and on those same ports after `stop`. */
  async serve(): Promise<void> {
    const announcement = join(this.home, "daemon.json");
    fs.rmSync(announcement, { force: true });
    const portOf = (url: string) => (url ? new URL(url).port : "0");
    const ports = ["--port", portOf(this.url), "--companion-port", portOf(this.companionUrl)];
    const args = ["serve", this.root, ...ports];
    const daemon = spawn(daemonBinary(), args, {
      env: this.env,
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.daemon = daemon;
    let log = "";
    daemon.stderr.on("data", (chunk) => (log += chunk));
    await vi.waitUntil(() => fs.existsSync(announcement) || daemon.exitCode !== null, {
      timeout: 30_000,
      interval: 10,
    });
    if (daemon.exitCode !== null) throw new Error(`The daemon exited: ${log}`);
    const announced = JSON.parse(fs.readFileSync(announcement, "utf8"));
    ({ url: this.url, companion_url: this.companionUrl, token: this.token } = announced);
  }

  async stop(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    const { daemon } = this;
    if (!daemon || daemon.exitCode !== null || daemon.signalCode !== null) return;
    daemon.kill(signal);
    await once(daemon, "exit");
  }

  /** Creates a run with this name, and returns its token. */
  async agentToken(name: string): Promise<string> {
    return (await this.api.call("runs::attach", { name })).token;
  }

  /** Turns tracing off, so that changes are credited as on systems that cannot trace. */
  async stopTracing(): Promise<void> {
    fs.appendFileSync(join(this.home, "config.toml"), "trace = false\n");
    const hasNoticed = async () => !(await this.client.call("daemon::status", {})).settings.trace;
    await vi.waitUntil(hasNoticed, { timeout: 15_000 });
  }

  /** Runs a shell script in the workspace, as a run with this name. */
  async exec(name: string, script: string): Promise<void> {
    const args = ["exec", "--name", name, "--", "sh", "-c", script];
    await promisify(execFile)(daemonBinary(), args, { cwd: this.root, env: this.env });
  }

  /** Puts a shell script on the PATH. */
  program(name: string, script: string): void {
    fs.mkdirSync(this.bin, { recursive: true });
    fs.writeFileSync(join(this.bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }

  path(path: string): string {
    return join(this.root, path);
  }

  write(path: string, content: string | Buffer): void {
    fs.mkdirSync(dirname(this.path(path)), { recursive: true });
    fs.writeFileSync(this.path(path), content);
  }

  /** The file's text, or null if it does not exist. */
  read(path: string, encoding: BufferEncoding = "utf8"): string | null {
    return fs.existsSync(this.path(path)) ? fs.readFileSync(this.path(path), encoding) : null;
  }

  git(...args: string[]): string {
    const options = { cwd: this.root, env: this.env, encoding: "utf8", stdio: "pipe" } as const;
    // Without `--no-optional-locks`, a test that polls `git status` would lock the daemon out of
    // the index.
    return execFileSync("git", ["--no-optional-locks", ...args], options).trimEnd();
  }
}
