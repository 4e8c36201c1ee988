import type { ToolCall } from "../model/api";
import { API_KEY, type Agent } from "./agent";
import { patchOf } from "./patch";

// No model is named, so Codex takes its default, which calls most tools from a script.
function config(modelUrl: string): string {
  return `
model_provider = "loopback"
model_providers.loopback = { name = "loopback", base_url = "${modelUrl}/v1", env_key = "OPENAI_API_KEY" }
features = { apps = false, plugins = false }
analytics = { enabled = false }
check_for_update_on_startup = false
`;
}

function script(source: string): ToolCall {
  return { name: "exec", input: source };
}

function patch(...lines: string[]): ToolCall {
  // The tool throws if it fails, and says nothing if it succeeds.
  return script(`await tools.apply_patch(${JSON.stringify(patchOf(...lines))}); text("Patched.")`);
}

function exec(cmd: string, options: object = {}): ToolCall {
  return script(`text((await tools.exec_command(${JSON.stringify({ cmd, ...options })})).output)`);
}

export const codex: Agent = {
  name: "codex",
  title: "Codex",
  programs: { "codex-acp": ".bin/codex-acp", codex: ".bin/codex" },
  offline: (modelUrl) => ({
    env: { OPENAI_API_KEY: API_KEY, NO_BROWSER: "1" },
    files: { ".codex/config.toml": config(modelUrl) },
  }),
  acp: {
    command: ["codex-acp"],
    mode: "workspace-write",
    takesSteering: true,
    asksWithoutWaiting: true,
    otherModel: "gpt-6.1-sol",
  },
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
      // `codex exec` has nobody to ask before git writes outside the sandbox.
      "--add-dir=.git",
    ],
  },
  sharedProcess: { env: { CODEX_CONFIG: JSON.stringify({ bypass_hook_trust: true }) } },
  tools: {
    read: (path) => exec(`cat "${path}"`),
    readStart: (path, lines) => exec(`sed -n '1,${lines}p' "${path}"`),
    edit: (path, line, replacement) =>
      patch(`*** Update File: ${path}`, "@@", `-${line}`, `+${replacement}`),
    write: (path, content) => patch(`*** Add File: ${path}`, content.trimEnd().replace(/^/gm, "+")),
    // A login shell would reset PATH.
    shell: (command) => exec(command, { login: false }),
    privilegedShell: (command) =>
      exec(command, { sandbox_permissions: "require_escalated", justification: "May I?" }),
    ask: (title, options) => ({
      name: "request_user_input_async",
      input: { questions: [{ title, options }] },
    }),
    sidebench: (name, input) =>
      script(`text(await tools.mcp__sidebench__${name}(${JSON.stringify(input)}))`),
  },
  subagent: {
    start: (message) => ({
      namespace: "collaboration",
      name: "spawn_agent",
      input: { task_name: "task", message, fork_turns: "none" },
    }),
    wait: { namespace: "collaboration", name: "wait_agent", input: { timeout_ms: 60_000 } },
  },
  asksBefore: [],
  asksForMcp: "beyond edits",
  escapesContext: false,
  wrote: /Patched\./,
  overwrites: "any",
};
