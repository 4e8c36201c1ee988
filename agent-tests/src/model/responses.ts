// OpenAI's responses API.
import { typedEvent, type Api, type Reply } from "./api";

interface Request {
  tools?: unknown[];
  text?: { format?: unknown };
  input: { type?: string; output?: unknown }[];
}

export const responses: Api = {
  route: /\/v1\/responses$/,
  parse(body) {
    const { tools, text, input } = body as Request;
    // For a model that calls its tools from a script, Codex lists them in the input.
    const hasTools =
      Boolean(tools?.length) || input.some(({ type }) => type === "additional_tools");
    return {
      // A request with a fixed answer format comes from Codex's reviewer, and is no part of the
      // conversation.
      offersTools: hasTools && !text?.format,
      toolResults: input
        .filter(({ type }) => type?.endsWith("_call_output"))
        .map(({ output }) => output),
      encode(reply, id) {
        const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
        const output = item(reply, id);
        return {
          events: [
            typedEvent("response.created", { response: { id } }),
            typedEvent("response.output_item.done", { output_index: 0, item: output }),
            typedEvent("response.completed", { response: { id, usage, output: [output] } }),
          ],
        };
      },
    };
  },
};

function item(reply: Reply, id: string): object {
  if (typeof reply === "string") {
    const content = [{ type: "output_text", text: reply }];
    return { type: "message", id: `msg_${id}`, role: "assistant", content };
  }
  const { input, ...tool } = reply;
  const call = { ...tool, call_id: `call_${id}` };
  return typeof input === "string"
    ? { type: "custom_tool_call", ...call, input }
    : { type: "function_call", ...call, arguments: JSON.stringify(input) };
}
