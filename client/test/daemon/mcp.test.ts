// The official MCP clients against a real daemon, over each transport and protocol revision.
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { describe, expect, onTestFinished, test } from "vitest";
import { httpEndpoint } from "../harness/agent";
import { Bench, daemonBinary } from "../harness/bench";
import { installCanvas } from "../harness/canvases";

const STATELESS = "2026-07-28";
const INFO = { name: "robot", version: "1.0.0" };

const stdio = ({ root, env }: Bench, all: boolean) => ({
  command: daemonBinary(),
  args: all ? ["mcp", "--all"] : ["mcp"],
  cwd: root,
  env,
});

async function connect(bench: Bench, transport: string, protocol: string, all: boolean) {
  const endpoint = transport === "HTTP" && (await httpEndpoint(bench, INFO.name));
  if (endpoint && all) endpoint[0].searchParams.set("tools", "all");
  if (protocol === "initialize, SDK 1") {
    const client = new ClientV1(INFO);
    await client.connect(endpoint ? new HttpV1(...endpoint) : new StdioV1(stdio(bench, all)));
    return client;
  }
  const stateless = protocol === STATELESS;
  const mode = stateless ? { pin: STATELESS } : "legacy";
  const client = new v2.Client(INFO, { versionNegotiation: { mode } });
  await client.connect(
    endpoint ? new v2.StreamableHTTPClientTransport(...endpoint) : new StdioV2(stdio(bench, all)),
  );
  expect(client.getProtocolEra()).toBe(stateless ? "modern" : "legacy");
  return client;
}

type Validator = ReturnType<AjvJsonSchemaValidator["getValidator"]>;
const validators = new Map<string, Validator>();

/** Each schema is compiled once, because that is slow and every set-up lists the same ones. */
function validatorOf(schema: object): Validator {
  const key = JSON.stringify(schema);
  const validator = validators.get(key) ?? new AjvJsonSchemaValidator().getValidator(schema);
  validators.set(key, validator);
  return validator;
}

/** Stands for the id that `canvas_open` gave. */
const OPENED = "the open instance";

/** A call of every tool that an agent may be offered, in an order in which each succeeds. */
const TOUR: [string, Record<string, unknown>][] = [
  ["editor_workspace_get", {}],
  ["editor_presence", {}],
  ["editor_tree", {}],
  ["editor_open", { path: "a.txt" }],
  ["editor_read", { path: "a.txt" }],
  ["editor_save", { path: "a.txt", content: "A\nb\nc\n" }],
  ["editor_edit", { path: "a.txt", edits: [{ old: "c", new: "C" }] }],
  ["editor_buffers_list", {}],
  ["editor_buffers_close", { path: "a.txt" }],
  ["editor_create", { path: "new.txt", content: "new\n" }],
  ["editor_move", { from: "new.txt", to: "moved.txt" }],
  ["editor_delete", { path: "moved.txt" }],
  ["editor_create", { path: "draft.txt", content: "draft\n" }],
  ["journal_undo", { paths: ["draft.txt"] }],
  ["editor_find", { query: "atxt" }],
  ["editor_search", { pattern: "b", context_lines: 1 }],
  ["editor_diff", { before: "a\n", after: "b\n" }],
  ["editor_changes", {}],
  ["journal_log", { path: "a.txt" }],
  ["journal_blame", { path: "a.txt" }],
  ["journal_why", { path: "a.txt", line: 1 }],
  ["journal_diff", { change_ids: [1] }],
  ["journal_show", { change_id: 1, side: "before" }],
  ["episodes_continue", {}],
  ["episodes_recent", {}],
  ["episodes_search", { query: "a.txt" }],
  ["editor_git_status", {}],
  ["editor_git_uncommitted", {}],
  ["editor_git_hunks", { path: "a.txt" }],
  ["editor_git_show", { path: "a.txt" }],
  ["editor_git_stage", { paths: ["a.txt"] }],
  ["editor_git_unstage", { paths: ["a.txt"] }],
  ["editor_git_commit", { message: "Capitalise" }],
  ["editor_git_undo_commit", {}],
  ["editor_git_stash", { action: "push" }],
  ["editor_git_stash", { action: "pop" }],
  ["editor_git_sync", { action: "fetch" }],
  ["canvas_describe", { extension_id: "probe" }],
  ["canvas_open", { extension_id: "probe", input: { topic: "tides" } }],
  ["canvas_list", {}],
  ["canvas_actions", { instance_id: OPENED }],
  ["canvas_invoke", { instance_id: OPENED, action: "echo", input: { words: "hello" } }],
  ["canvas_call_tool", { extension_id: "probe", tool: "shout", input: { words: "hello" } }],
  ["canvas_close", { instance_id: OPENED }],
  ["canvas_reload", { extension_id: "probe" }],
  ["canvas_logs", { extension_id: "probe" }],
];

const LISTED_BY_DEFAULT = [
  "editor_edit",
  "editor_git_commit",
  "editor_presence",
  "editor_read",
  "editor_save",
  "journal_blame",
  "journal_diff",
  "journal_undo",
  "journal_why",
];

const SETUPS = ["HTTP", "stdio"].flatMap((transport) =>
  ["initialize, SDK 1", "initialize", STATELESS].map((protocol) => [transport, protocol] as const),
);

describe.each(SETUPS)("%s with %s", (transport, protocol) => {
  async function start({ all = false } = {}) {
    const bench = await Bench.start({ "a.txt": "a\nb\nc\n" }, { git: true });
    const client = await connect(bench, transport, protocol, all);
    onTestFinished(() => client.close());
    const call = (name: string, input: Record<string, unknown>) =>
      client.callTool({ name, arguments: input });
    return { bench, call, tools: (await client.listTools()).tools };
  }

  test("every listed tool answers in the shape that it declares", async () => {
    const { bench, call, tools } = await start({ all: true });
    const toured = TOUR.map(([name]) => name);
    expect(new Set(tools.map(({ name }) => name))).toEqual(new Set(toured));

    installCanvas(bench, "test/fixtures/probe");
    let opened = {};
    for (const [name, input] of TOUR) {
      const tool = tools.find((listed) => listed.name === name);
      const result = await call(
        name,
        input.instance_id === OPENED ? { ...input, ...opened } : input,
      );
      expect(result.isError, `${name}: ${JSON.stringify(result.content)}`).toBeFalsy();
      expect(tool?.outputSchema, name).toBeDefined();
      const validate = validatorOf(tool?.outputSchema as object);
      expect(validate(result.structuredContent), name).toMatchObject({ valid: true });
      if (name === "canvas_open") {
        opened = { instance_id: (result.structuredContent as Record<string, unknown>).instance_id };
      }
    }

    // Quotes and tabs double in size as JSON.
    bench.write("large.txt", '\t"a"\t"b"\n'.repeat(10_000));
    const sizeOfRead = async (input: object) => {
      const { isError, content, structuredContent } = await call("editor_read", {
        path: "large.txt",
        ...input,
      });
      expect(isError).toBeFalsy();
      // A client shows its model one of the two forms.
      const texts = (content as { text: string }[]).map(({ text }) => text);
      const forms = [texts.join(""), JSON.stringify(structuredContent)];
      return Math.max(...forms.map((form) => Buffer.byteLength(form)));
    };
    const usual = await sizeOfRead({});
    expect(usual).toBeGreaterThan(13_000);
    expect(usual).toBeLessThan(16_000);
    expect(await sizeOfRead({ max_bytes: 60_000 })).toBeGreaterThan(50_000);

    expect(bench.read("a.txt")).toBe("A\nb\nC\n");
    const annotations = (name: string) => tools.find((tool) => tool.name === name)?.annotations;
    expect(annotations("editor_read")).toMatchObject({ readOnlyHint: true });
    expect(annotations("editor_delete")).toMatchObject({ destructiveHint: true });
  });

  test("few tools are listed by default, and a commit takes only the agent's lines", async () => {
    const { bench, call, tools } = await start();
    expect(tools.map(({ name }) => name).sort()).toEqual(LISTED_BY_DEFAULT);

    await bench.api.call("editor::save", { path: "a.txt", content: "A\nb\nc\n" });
    await call("editor_edit", { path: "a.txt", edits: [{ old: "c", new: "C" }] });
    expect((await call("editor_git_commit", { message: "Capitalise" })).isError).toBeFalsy();
    expect(bench.git("show", "HEAD:a.txt")).toBe("a\nb\nC");
    // A tool that is not listed can be called all the same.
    expect((await call("editor_git_uncommitted", {})).structuredContent).toMatchObject({
      authors: [{ author: { kind: "person" }, files: [{ path: "a.txt", added: 1 }] }],
    });
  });

  test("a blind save is refused, and a stale one merges under the client's name", async () => {
    const { bench, call } = await start();
    const save = () => call("editor_save", { path: "a.txt", content: "a\nb\nC\n" });
    const blind = await save();
    expect(blind.isError).toBe(true);
    expect(JSON.stringify(blind.content)).toContain("read_first");

    await call("editor_read", { path: "a.txt" });
    await bench.api.call("editor::save", { path: "a.txt", content: "A\nb\nc\n" });
    expect((await save()).structuredContent).toMatchObject({ saved: true, merged: true });

    expect(bench.read("a.txt")).toBe("A\nb\nC\n");
    const { changes } = await bench.api.call("editor::changes", {});
    expect(changes[0]?.author).toMatchObject({ kind: "run", name: INFO.name });
  });
});
