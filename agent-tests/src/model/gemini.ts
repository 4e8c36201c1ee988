// Google's Gemini API.
import type { Api } from "./api";

interface Request {
  tools?: { functionDeclarations?: unknown[] }[];
  contents: { parts?: { functionResponse?: { response: unknown } }[] }[];
}

export const gemini: Api = {
  route: /:(streamG|g)enerateContent$/,
  parse(body, path) {
    const { tools = [], contents } = body as Request;
    return {
      offersTools: tools.some((tool) => tool.functionDeclarations?.length),
      toolResults: contents
        .flatMap(({ parts = [] }) => parts)
        .flatMap(({ functionResponse }) => (functionResponse ? [functionResponse.response] : [])),
      encode(reply) {
        const part =
          typeof reply === "string"
            ? { text: reply }
            : { functionCall: { name: reply.name, args: reply.input } };
        const data = {
          candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
          usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
        };
        return path.includes(":stream") ? { events: [{ data }] } : { json: data };
      },
    };
  },
};
