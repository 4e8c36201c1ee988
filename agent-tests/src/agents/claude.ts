import { API_KEY, type Agent } from "./agent";

export const claude: Agent = {
  name: "claude",
  title: "Claude",
  programs: {
    "claude-agent-acp": ".bin/claude-agent-acp",
    claude: `@anthropic-ai/claude-agent-sdk-linux-${process.arch}/claude`,
  },
  offline: (modelUrl) => ({
    env: {
      ANTHROPIC_BASE_URL: modelUrl,
      ANTHROPIC_API_KEY: API_KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      // With suggestions on, Claude sends another request after a turn, which a test would mistake
      // for the next turn.
      CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: "false",
    },
  }),
  acp: { command: ["claude-agent-acp"], mode: "default", takesSteering: true, otherModel: "haiku" },
  terminal: {
    command: [
      "claude",
      "--print",
      "--verbose",
      "--input-format=stream-json",
      "--output-format=stream-json",
      "--permission-mode=default",
      "--allowedTools=Read,Edit,Write,Bash,Agent,mcp__sidebench",
    ],
    dialogue: {
      keys: (content) => [
        JSON.stringify({ type: "user", message: { role: "user", content } }),
        "\n",
      ],
    },
  },
  sharedProcess: { impossible: "Its ACP adapter starts a process for each conversation." },
  tools: {
    read: (file_path) => ({ name: "Read", input: { file_path } }),
    readStart: (file_path, limit) => ({ name: "Read", input: { file_path, offset: 1, limit } }),
    edit: (file_path, old_string, new_string) => ({
      name: "Edit",
      input: { file_path, old_string, new_string },
    }),
    write: (file_path, content) => ({ name: "Write", input: { file_path, content } }),
    shell: (command) => ({ name: "Bash", input: { command } }),
    ask: (question, choices) => {
      const options = choices.map((label) => ({ label, description: "A choice." }));
      const questions = [{ question, header: "Choice", options, multiSelect: false }];
      return { name: "AskUserQuestion", input: { questions } };
    },
    sidebench: (tool, input) => ({ name: `mcp__sidebench__${tool}`, input }),
  },
  subagent: {
    start: (prompt) => ({
      name: "Agent",
      input: {
        description: "A task",
        prompt,
        subagent_type: "general-purpose",
        run_in_background: false,
      },
    }),
  },
  asksBefore: ["edit", "write"],
  asksForMcp: "beyond edits",
  escapesContext: false,
  wrote: /updated successfully/,
  overwrites: "unchanged",
};
