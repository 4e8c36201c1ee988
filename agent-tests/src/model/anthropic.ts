// Anthropic's messages API.
import { typedEvent, type Api, type HttpBody, type Reply } from "./api";

interface Request {
  model: string;
  stream?: boolean;
  tools?: unknown[];
  messages: { content: string | { type: string; content?: unknown }[] }[];
}

export const anthropic: Api = {
  route: /\/v1\/messages$/,
  parse(body) {
    const request = body as Request;
    return {
      offersTools: Boolean(request.tools?.length),
      toolResults: request.messages
        .flatMap(({ content }) => (typeof content === "string" ? [] : content))
        .filter((block) => block.type === "tool_result")
        .map((block) => block.content),
      encode: (reply, id) => encode(request, reply, id),
    };
  },
};

function encode({ model, stream }: Request, reply: Reply, id: string): HttpBody {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { type: "message", id: `msg_${id}`, role: "assistant", model, usage };
  const { block, opening, delta, stop_reason } = content(reply, id);
  if (!stream) return { json: { ...message, content: [block], stop_reason } };
  return {
    events: [
      typedEvent("message_start", { message: { ...message, content: [] } }),
      typedEvent("content_block_start", { index: 0, content_block: { ...block, ...opening } }),
      typedEvent("content_block_delta", { index: 0, delta }),
      typedEvent("content_block_stop", { index: 0 }),
      typedEvent("message_delta", { delta: { stop_reason }, usage }),
      typedEvent("message_stop"),
    ],
  };
}

function content(reply: Reply, id: string) {
  if (typeof reply === "string") {
    return {
      block: { type: "text", text: reply },
      opening: { text: "" },
      delta: { type: "text_delta", text: reply },
      stop_reason: "end_turn",
    };
  }
  return {
    block: { type: "tool_use", id: `toolu_${id}`, name: reply.name, input: reply.input },
    opening: { input: {} },
    delta: { type: "input_json_delta", partial_json: JSON.stringify(reply.input) },
    stop_reason: "tool_use",
  };
}
