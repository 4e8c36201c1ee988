// OpenAI's chat completions API.
import type { Api, HttpBody, Reply, ToolCall } from "./api";

interface Request {
  model: string;
  stream?: boolean;
  tools?: unknown[];
  messages: { role: string; content: unknown }[];
}

export const chat: Api = {
  route: /\/chat\/completions$/,
  parse(body) {
    const request = body as Request;
    return {
      offersTools: Boolean(request.tools?.length),
      toolResults: request.messages
        .filter(({ role }) => role === "tool")
        .map(({ content }) => content),
      encode: (reply, id) => encode(request, reply, id),
    };
  },
};

function encode({ model, stream }: Request, reply: Reply, id: string): HttpBody {
  const speaks = typeof reply === "string";
  const message = {
    role: "assistant",
    ...(speaks ? { content: reply } : { tool_calls: [functionCall(reply, id)] }),
  };
  const completion = (object: string, choice: object) => ({
    object,
    id: `chatcmpl-${id}`,
    model,
    created: Math.floor(Date.now() / 1000),
    choices: [{ index: 0, finish_reason: speaks ? "stop" : "tool_calls", ...choice }],
    usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 },
  });
  if (!stream) return { json: completion("chat.completion", { message }) };
  const chunk = completion("chat.completion.chunk", { delta: message });
  return { events: [{ data: chunk }, { data: "[DONE]" }] };
}

function functionCall({ name, input }: ToolCall, id: string) {
  const called = { name, arguments: JSON.stringify(input) };
  return { type: "function", index: 0, id: `call_${id}`, function: called };
}
