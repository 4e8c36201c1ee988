import { API_KEY, type Agent } from "./agent";

/** opencode offers `apply_patch`, and no other writing tool, to a model with such a name. */
export const PATCHING_MODEL = "gpt-5.4";

const PLUGIN_KIT = { dependencies: { "@opencode-ai/plugin": "*" } };

export const opencode: Agent = {
  name: "opencode",
  title: "opencode",
  // The binary is pinned directly: `opencode-ai` only wraps it, and needs an install script for
  // that.
  programs: { opencode: `opencode-linux-${process.arch}/bin/opencode` },
  offline: (modelUrl) => ({
    env: { OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_DEFAULT_PLUGINS: "1" },
    files: {
      ".config/opencode/opencode.json": {
        model: "loopback/scripted",
        enabled_providers: ["loopback"],
        provider: {
          loopback: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${modelUrl}/v1`, apiKey: API_KEY },
            models: {
              scripted: {
                tool_call: true,
                modalities: { input: ["text", "image"], output: ["text"] },
              },
              [PATCHING_MODEL]: { tool_call: true },
            },
          },
        },
        autoupdate: false,
      },
      // These files make opencode's plugin kit look installed. Otherwise it tries to download the
      // kit for a minute.
      ".config/opencode/package.json": PLUGIN_KIT,
      ".config/opencode/package-lock.json": { packages: { "": PLUGIN_KIT } },
      ".config/opencode/node_modules/.keep": "",
    },
  }),
  acp: {
    command: ["opencode", "acp"],
    env: { OPENCODE_PERMISSION: JSON.stringify({ edit: "ask", bash: "ask" }) },
    writesThroughEditor: true,
    otherModel: "loopback/gpt-5.4",
  },
  terminal: { command: ["opencode", "run"] },
  sharedProcess: { env: {} },
  tools: {
    read: (filePath) => ({ name: "read", input: { filePath } }),
    readStart: (filePath, limit) => ({ name: "read", input: { filePath, offset: 1, limit } }),
    edit: (filePath, oldString, newString) => ({
      name: "edit",
      input: { filePath, oldString, newString },
    }),
    write: (filePath, content) => ({ name: "write", input: { filePath, content } }),
    shell: (command) => ({ name: "bash", input: { command, description: "A command" } }),
    sidebench: (tool, input) => ({ name: `sidebench_${tool}`, input }),
  },
  subagent: {
    start: (prompt) => ({
      name: "task",
      input: { description: "A task", prompt, subagent_type: "general" },
    }),
  },
  asksBefore: ["edit", "write"],
  // It asks for no MCP tool unless its user has a rule for that.
  asksForMcp: "none",
  escapesContext: false,
  wrote: /(applied|Wrote file) successfully/,
  overwrites: "any",
};
