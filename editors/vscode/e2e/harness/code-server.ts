// A real code-server that shares a bench's home, and is on its daemon's PATH.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { vi } from "vitest";
import type { AtEnd, Bench } from "../../../../client/test/harness/bench";

export type Settings = Record<string, unknown>;

/** Turns off whatever would take the focus, complete the test's typing or use the processor. */
const QUIET: Settings = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: false },
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "task.quickOpen.skip": false,
  // The built-in extensions follow this setting, and ignore --disable-telemetry.
  "telemetry.telemetryLevel": "off",
  "terminal.integrated.commandsToSkipShell": ["notifications.clearAll"],
  "terminal.integrated.gpuAcceleration": "off",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
};

export const CLEAR_NOTIFICATIONS_KEY = "F6";

const FLAGS = [
  ...["--auth", "none", "--bind-addr", "127.0.0.1:0", "--ignore-last-opened"],
  ...["--disable-telemetry", "--disable-update-check", "--disable-proxy"],
  "--disable-workspace-trust",
];

function installedAt(): string {
  const prefix = process.env.SIDEBENCH_CODE_SERVER;
  if (!prefix || !fs.existsSync(join(prefix, "share/code-server"))) {
    throw new Error("Set SIDEBENCH_CODE_SERVER to the conda prefix that holds code-server.");
  }
  return resolve(prefix);
}

export class CodeServer {
  url = "";
  private readonly data: string;

  /** Puts `code-server` on the daemon's PATH, so that `companion::install` finds it. */
  constructor(private readonly bench: Bench) {
    this.data = join(bench.env.HOME, ".local/share/code-server");
    // Node is run directly, because the package's script splits arguments at spaces and keeps
    // extensions in its prefix.
    const [node, entry] = ["bin/node", "share/code-server/out/node/entry.js"].map((path) =>
      join(installedAt(), path),
    );
    bench.program("code-server", `EXTENSIONS_GALLERY='{}' exec '${node}' '${entry}' "$@"`);
    this.writeSettings("User", {});
    const binding = { key: CLEAR_NOTIFICATIONS_KEY, command: "notifications.clearAll" };
    fs.writeFileSync(join(this.data, "User/keybindings.json"), JSON.stringify([binding]));
    // Terminals get their PATH from a login shell, which starts from the system's.
    fs.writeFileSync(join(bench.env.HOME, ".profile"), `export PATH='${bench.env.PATH}'\n`);
  }

  async start(atEnd: AtEnd): Promise<void> {
    const server = spawn(join(this.bench.bin, "code-server"), FLAGS, {
      env: { ...this.bench.env, SHELL: "/bin/sh" },
      stdio: ["ignore", "pipe", "pipe"],
      // The server gets its own process group, so that its extension hosts and terminals end with
      // it.
      detached: true,
    });
    const exited = once(server, "exit");
    atEnd(async () => {
      if (server.exitCode === null) process.kill(-server.pid!, "SIGKILL");
      await exited;
    });
    let log = "";
    for (const output of [server.stdout, server.stderr]) output.on("data", (text) => (log += text));
    const address = () => /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(log)?.[1];
    await vi.waitUntil(() => address() ?? server.exitCode !== null, { timeout: 90_000 });
    if (server.exitCode !== null) throw new Error(`code-server exited: ${log}`);
    this.url = address()!;
  }

  /** `User` follows the user, and `Machine` belongs to the remote end. */
  writeSettings(level: "User" | "Machine", settings: Settings): void {
    const file = join(this.data, level, "settings.json");
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(
      file,
      JSON.stringify({ ...(level === "User" && QUIET), ...settings }, null, 2),
    );
  }

  settingsText(level: "User" | "Machine"): string {
    return fs.readFileSync(join(this.data, level, "settings.json"), "utf8");
  }

  drafts(): string[] {
    const folder = join(this.data, "User/globalStorage/sidebench.sidebench/drafts");
    const names = fs.readdirSync(folder).filter((name) => name.endsWith(".json"));
    return names.map((name) => fs.readFileSync(join(folder, name), "utf8"));
  }

  /** What each window has written to the Sidebench output channel. */
  outputs(): string[] {
    const logs = join(this.data, "logs");
    return fs
      .readdirSync(logs, { recursive: true, encoding: "utf8" })
      .filter((path) => path.endsWith("sidebench.sidebench/Sidebench.log"))
      .map((path) => fs.readFileSync(join(logs, path), "utf8"));
  }
}
