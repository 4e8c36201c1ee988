// Reports opencode's prompts and tool calls to Sidebench. `sidebench connect opencode --remove` deletes this file.
import { spawnSync } from "node:child_process";
import process from "node:process";

const sidebench = { program: "", env: {}, timeout: 0 };

export const Sidebench = async ({ directory, client }) => {
  // A subagent has a session of its own, but its work is part of its parent's conversation.
  const parents = new Map();
  const conversationOf = async (id) => {
    if (!parents.has(id)) {
      const found = await client.session.get({ path: { id } }).catch(() => undefined);
      parents.set(id, found?.data?.parentID);
    }
    return parents.get(id) ? conversationOf(parents.get(id)) : id;
  };
  const report = async (event, sessionID, fields) => {
    const session_id = await conversationOf(sessionID);
    const agent_id = session_id === sessionID ? undefined : sessionID;
    const { stdout } = spawnSync(sidebench.program, ["hook", "opencode", event], {
      input: JSON.stringify({ cwd: directory, session_id, agent_id, ...fields }),
      env: { ...process.env, ...sidebench.env },
      timeout: sidebench.timeout,
      encoding: "utf8",
    });
    return stdout ? JSON.parse(stdout) : {};
  };
  const tool = (call, input) => ({ tool_name: call.tool, tool_use_id: call.callID, tool_input: input });

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const { context } = await report("prompt", sessionID, { prompt: parts.map((part) => part.text ?? "").join("\n") });
      const id = `prt_${Date.now().toString(16)}sidebench`;
      if (context) parts.push({ id, sessionID, messageID: message.id, type: "text", text: context, synthetic: true });
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.SIDEBENCH_SESSION_ID = await conversationOf(sessionID);
    },
    "tool.execute.before": async (call, { args }) => {
      const { deny } = await report("before", call.sessionID, tool(call, args));
      if (deny) throw new Error(deny);
    },
    "tool.execute.after": async (call, result) => {
      const { context } = await report("after", call.sessionID, { ...tool(call, call.args), tool_response: result.output });
      if (!context) return;
      // An MCP tool's result has `content` in place of `output`.
      if (Array.isArray(result.content)) result.content.push({ type: "text", text: context });
      else result.output += `\n\n${context}`;
    },
    event: async ({ event: { type, properties } }) => {
      const { part, info, sessionID } = properties;
      if (type === "session.created") parents.set(info.id, info.parentID);
      if (type === "session.idle") await report("idle", sessionID, {});
      if (type === "message.part.updated" && part.state?.status === "error") {
        await report("failed", part.sessionID, { ...tool(part, part.state.input), error: part.state.error });
      }
    },
  };
};
