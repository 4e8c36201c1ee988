import { API_KEY, type Agent } from "./agent";

export const gemini: Agent = {
  name: "gemini",
  title: "Gemini",
  programs: { gemini: ".bin/gemini" },
  offline: (modelUrl) => ({
    env: {
      GOOGLE_GEMINI_BASE_URL: modelUrl,
      GEMINI_API_KEY: API_KEY,
      GEMINI_CLI_TRUST_WORKSPACE: "true",
    },
    files: {
      ".gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" } },
        // The model is named, because Gemini otherwise sends a request to choose one.
        model: { name: "gemini-2.5-pro" },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
      },
    },
  }),
  acp: { command: ["gemini", "--acp"], writesThroughEditor: true, otherModel: "gemini-3.8-flash" },
  terminal: {
    // Only Gemini's full-screen interface takes a second prompt, so `script` gives it a terminal.
    command: ["script", "-qec", "stty cols 120 rows 40; exec gemini --yolo", "/dev/null"],
    dialogue: { ready: /Type your message/, keys: (prompt) => [prompt, "\r"] },
    headless: ["gemini", "--yolo", "--prompt"],
  },
  sharedProcess: { impossible: "Under ACP it runs no hooks for the main agent's tools." },
  tools: {
    read: (file_path) => ({ name: "read_file", input: { file_path } }),
    readStart: (file_path, end_line) => ({
      name: "read_file",
      input: { file_path, start_line: 1, end_line },
    }),
    edit: (file_path, old_string, new_string) => ({
      name: "replace",
      input: { file_path, old_string, new_string, instruction: "Replace the line." },
    }),
    write: (file_path, content) => ({ name: "write_file", input: { file_path, content } }),
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
    sidebench: (tool, input) => ({ name: `mcp_sidebench_${tool}`, input }),
  },
  subagent: {
    // Under ACP, Gemini refuses to start its general subagent.
    start: (prompt) => ({
      name: "invoke_agent",
      input: { agent_name: "codebase_investigator", prompt },
    }),
    end: {
      name: "complete_task",
      input: {
        report: { SummaryOfFindings: "Done.", ExplorationTrace: [], RelevantLocations: [] },
      },
    },
  },
  asksBefore: ["edit", "write"],
  // Its request holds no input, so Sidebench cannot tell which file a tool would write.
  asksForMcp: "edits too",
  escapesContext: true,
  wrote: /Successfully (modified|overwrote) file/,
  overwrites: "any",
};
