// How a run's log becomes entries, and how an agent's text is cut and cleaned.
import type { Message } from "@sidebench/client";
import { escapeInvisible, withoutEscapes } from "@sidebench/client/display/terminal";
import { expect, test } from "vitest";
import { pageAfter, pageBefore, withMessages, type Entry } from "../src/transcript/entries";
import { isTooDeeplyNested, MAX_PASSAGE, passagesOf } from "../src/transcript/passages";

/** `1 text a` is a message of invocation 1. A tool call is `1 tool_call ID STATUS`. */
function log(...lines: string[]): Message[] {
  return lines.map((line, id) => {
    const [invocation_id, kind, text, status] = line.split(" ");
    const fields = { text, tool_call_id: text, status, diffs: [], entries: [{ content: text }] };
    return { id, run_id: "r", invocation_id, at: "", kind, ...fields } as unknown as Message;
  });
}

function brief(entry: Entry): string {
  if (entry.kind === "tool_call") return `${entry.tool_call_id}:${entry.status}`;
  return textOf(entry);
}

function textOf(entry: Entry): string {
  if (entry.kind === "plan") return `plan:${entry.entries[0]?.content}`;
  return "text" in entry ? entry.text : "";
}

test.each([
  [["1 text a", "1 text b", "1 thought c", "1 thought d", "1 text e"], "ab cd e"],
  [["1 text a", "2 text b"], "a b"],
  [["1 notice a", "1 notice b"], "a b"],
  [["1 tool_call x pending", "1 text a", "1 tool_call x failed", "1 text b"], "x:failed ab"],
  [["1 tool_call x pending", "2 tool_call x failed"], "x:pending x:failed"],
  [["1 plan a", "1 text b", "1 plan c", "2 plan d"], "plan:c b plan:d"],
])("%j reads %j, however it is paged", (lines, expected) => {
  const messages = log(...lines);
  const whole = withMessages([], messages);
  expect(whole.map(brief).join(" ")).toBe(expected);
  expect(messages.reduce<Entry[]>((all, one) => withMessages(all, [one]), [])).toEqual(whole);
});

test("new messages leave earlier entries as the same objects", () => {
  const messages = log("1 notice a", "1 text b", "1 text c");
  const before = withMessages([], messages.slice(0, 2));
  const after = withMessages(before, messages.slice(2));
  expect(after[0]).toBe(before[0]);
  expect([before[1], after[1]]).toMatchObject([{ text: "b" }, { text: "bc", key: before[1]?.key }]);
});

test("streamed text of any length is whole, in entries with keys of their own", () => {
  const piece = "word\n\n".repeat(700);
  const entries = withMessages([], log(...Array<string>(30).fill(`1 text ${piece}`)));
  expect(entries.map(brief).join("")).toBe(piece.repeat(30));
  expect(new Set(entries.map(({ key }) => key)).size).toBe(entries.length);
  expect(entries.length - pageBefore(entries, entries.length)).toBeLessThan(12);
  expect(pageAfter(entries, 0)).toBeLessThan(12);
});

test.each([
  ["paragraphs", "A line.\nAnother.\n\n".repeat(1_000), /^A line[^]*\n\n$/],
  ["lines", "- item\n".repeat(3_000), /^- item[^]*\n$/],
  ["one line", `x${"😀".repeat(9_000)}`, /^x?(😀)+$/u],
])("a long text of %s is cut at its joints", (_, text, shape) => {
  const passages = passagesOf(text);
  expect(passages.join("")).toBe(text);
  for (const passage of passages) {
    expect(passage.length).toBeLessThanOrEqual(MAX_PASSAGE);
    expect(passage).toMatch(shape);
  }
});

test("a code block that is cut goes on as code", () => {
  const passages = passagesOf(`Look:\n\n\`\`\`\`py\n${"# code\n\n```\n".repeat(1_200)}\`\`\`\`\n`);
  expect(passages.map((passage) => passage.slice(0, 5))).toEqual(["Look:", "````\n", "````\n"]);
});

test.each([
  ["> - 1. fine", false],
  ["> ".repeat(50), true],
  ["- ".repeat(50), true],
  ["[".repeat(500), true],
])("tangled Markdown, case %#", (text, tangled) => {
  expect(isTooDeeplyNested(text)).toBe(tangled);
});

test("output loses its escape sequences, and a command shows what it hides", () => {
  expect(withoutEscapes("\x1b[1;31mred\x1b[0m \x1b]8;;file:a\x07link")).toBe("red link");
  expect(escapeInvisible("a\tb\nc\r\u202e\u200b")).toBe("a\tb\nc\\u{d}\\u{202e}\\u{200b}");
});
