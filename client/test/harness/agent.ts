// An agent: the official MCP client, connected over Streamable HTTP with a run's token.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished } from "vitest";
import type { Bench } from "./bench";

export type Agent = (
  tool: string,
  input: Record<string, unknown>,
) => Promise<Record<string, unknown>>;

export async function httpEndpoint(bench: Bench, name: string) {
  const headers = { authorization: `Bearer ${await bench.agentToken(name)}` };
  return [new URL("/mcp", bench.url), { requestInit: { headers } }] as const;
}

/** Returns a function that calls a tool, expects it to succeed, and gives its structured output. */
export async function connectAgent(bench: Bench, name = "robot"): Promise<Agent> {
  const client = new Client({ name, version: "1.0.0" });
  await client.connect(new StreamableHTTPClientTransport(...(await httpEndpoint(bench, name))));
  onTestFinished(() => client.close());
  return async (tool, input) => {
    const result = await client.callTool({ name: tool, arguments: input });
    expect(result.isError, JSON.stringify(result.content)).toBeFalsy();
    return result.structuredContent as Record<string, unknown>;
  };
}
