import type { ToolCall } from "../model/api";
import { API_KEY, type Agent } from "./agent";

// Codex chooses its tools by the model's name, and gives an unknown model no `apply_patch`.

function config(modelUrl: string): string {
  return `
model = "gpt-5.5"
model_provider = "loopback"
model_providers.loopback = { name = "loopback", base_url = "${modelUrl}/v1", env_key = "OPENAI_API_KEY" }
features = { apps = false, plugins = false }
analytics = { enabled = false }
check_for_update_on_startup = false
`;
}

function patch(...lines: string[]): ToolCall {
  return { name: "apply_patch", input: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") };
}

function exec(cmd: string, options: object = {}): ToolCall {
  return { name: "exec_command", input: { cmd, ...options } };
}

export const codex: Agent = {
  name: "codex",
  title: "Codex",
  programs: { "codex-acp": ".bin/codex-acp", codex: ".bin/codex" },
  offline: (modelUrl) => ({
    env: { OPENAI_API_KEY: API_KEY, NO_BROWSER: "1" },
    files: { ".codex/config.toml": config(modelUrl) },
  }),
  acp: { command: ["codex-acp"], mode: "workspace-write" },
  terminal: {
    command: [
      "codex",
      "exec",
      "--sandbox=workspace-write",
      // These two flags stand in for a user who trusts the hooks in `/hooks` and allows the MCP
      // tools.
      "--dangerously-bypass-hook-trust",
      '--config=mcp_servers.sidebench.default_tools_approval_mode="approve"',
      // Without network access, Codex's sandbox blocks `sidebench exec` from the daemon's port.
      "--config=sandbox_workspace_write.network_access=true",
    ],
  },
  tools: {
    read: (path) => exec(`cat "${path}"`),
    edit: (path, line, replacement) =>
      patch(`*** Update File: ${path}`, "@@", `-${line}`, `+${replacement}`),
    write: (path, content) => patch(`*** Add File: ${path}`, content.trimEnd().replace(/^/gm, "+")),
    // A login shell would reset PATH.
    shell: (command) => exec(command, { login: false }),
    privilegedShell: (command) =>
      exec(command, { sandbox_permissions: "require_escalated", justification: "May I?" }),
    sidebench: (name, input) => ({ namespace: "mcp__sidebench", name, input }),
  },
  asksBefore: [],
  wrote: /Updated the following files/,
  overwrites: "any",
};
