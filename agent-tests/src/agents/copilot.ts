import { API_KEY, type Agent } from "./agent";

export const copilot: Agent = {
  name: "copilot",
  title: "Copilot",
  programs: { copilot: ".bin/copilot" },
  offline: (modelUrl) => ({
    env: {
      COPILOT_PROVIDER_BASE_URL: `${modelUrl}/v1`,
      COPILOT_PROVIDER_API_KEY: API_KEY,
      COPILOT_MODEL: "scripted",
      COPILOT_OFFLINE: "true",
    },
  }),
  acp: { command: ["copilot", "--acp", "--no-auto-update"], ignoresStdioServers: true },
  terminal: { command: ["copilot", "--no-auto-update", "--allow-all-tools", "--prompt"] },
  sharedProcess: { env: {} },
  tools: {
    read: (path) => ({ name: "view", input: { path } }),
    readStart: (path, lines) => ({ name: "view", input: { path, view_range: [1, lines] } }),
    edit: (path, old_str, new_str) => ({ name: "edit", input: { path, old_str, new_str } }),
    write: (path, file_text) => ({ name: "create", input: { path, file_text } }),
    shell: (command) => ({ name: "bash", input: { command, description: "A command" } }),
    sidebench: (tool, input) => ({ name: `sidebench-${tool}`, input }),
  },
  subagent: {
    start: (prompt) => ({
      name: "task",
      input: {
        agent_type: "general-purpose",
        name: "task",
        description: "A task",
        prompt,
        mode: "sync",
      },
    }),
  },
  // `create` refuses any file that exists, before it would ask.
  asksBefore: ["edit"],
  asksForMcp: "beyond edits",
  escapesContext: false,
  wrote: /updated with changes|Created file/,
  overwrites: "none",
};
