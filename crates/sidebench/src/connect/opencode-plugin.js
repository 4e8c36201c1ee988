// Reports opencode's prompts and tool calls to Sidebench. `sidebench connect opencode --remove` deletes this file.
import { spawnSync } from "node:child_process";
import process from "node:process";

const sidebench = { program: "", env: {}, timeout: 0 };

export const Sidebench = async ({ directory }) => {
  const report = (event, fields) => {
    const { stdout } = spawnSync(sidebench.program, ["hook", "opencode", event], {
      input: JSON.stringify({ cwd: directory, ...fields }),
      env: { ...process.env, ...sidebench.env },
      timeout: sidebench.timeout,
      encoding: "utf8",
    });
    return stdout ? JSON.parse(stdout) : {};
  };
  const tool = (call, input) => ({ tool_name: call.tool, tool_use_id: call.callID, tool_input: input });
  // A subagent has a conversation of its own, but its work is part of the person's prompt.
  const subagents = new Set();

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (subagents.has(sessionID)) return;
      const { context } = report("prompt", { prompt: parts.map((part) => part.text ?? "").join("\n") });
      const id = `prt_${Date.now().toString(16)}sidebench`;
      if (context) parts.push({ id, sessionID, messageID: message.id, type: "text", text: context, synthetic: true });
    },
    "tool.execute.before": async (call, { args }) => {
      const { deny } = report("before", tool(call, args));
      if (deny) throw new Error(deny);
    },
    "tool.execute.after": async (call, result) => {
      const { context } = report("after", { ...tool(call, call.args), tool_response: result.output });
      if (context) result.output += `\n\n${context}`;
    },
    event: async ({ event: { type, properties } }) => {
      const { part, info, sessionID } = properties;
      if (type === "session.created" && info.parentID) subagents.add(info.id);
      if (type === "session.idle" && !subagents.has(sessionID)) report("idle", {});
      if (type === "message.part.updated" && part.state?.status === "error") {
        report("failed", { ...tool(part, part.state.input), error: part.state.error });
      }
    },
  };
};
