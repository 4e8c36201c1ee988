// The rules of drafts, completion, options, attachments and answers.
import { describe, expect, test } from "vitest";
import {
  EMPTY_DRAFT,
  partToSend,
  textOfBase64,
  withAdded,
  withoutSent,
  type AgentOption,
  type Draft,
  type Invocation,
  type Question,
  type QuestionField,
  type Run,
} from "../src";
import { imageRefusal, selectionRefusal } from "../src/display/attachments";
import { commandsMatching, endOfReplaced, mentionOf, stemAt } from "../src/display/completion";
import { optionsToOffer, stillOffered, valuesAhead } from "../src/display/options";
import { answerOf, entriesFor, keepEntries } from "../src/display/questions";
import { unsentPrompts } from "../src/display/unsent";

const image = (data: string) => ({ name: "image.png", mediaType: "image/png", data });
const lines = (text: string) => ({ path: "a.txt", start: 1, end: 2, text });
const choicesOf = (values: string[]) =>
  values.map((value) => ({ value, name: value, description: null }));

describe("a draft", () => {
  const draft: Draft = {
    text: "One",
    images: [image("a")],
    selections: [lines("old")],
    options: { model: "large" },
  };

  test("loses nothing to an addition, and attaches nothing twice", () => {
    const added = {
      text: "Two",
      images: [image("a"), image("b")],
      selections: [lines("new")],
      options: { model: "small", mode: "plan" },
    };
    expect(withAdded(draft, added)).toEqual({
      ...added,
      text: "One\n\nTwo",
      options: { model: "large", mode: "plan" },
    });
  });

  test("keeps what was added while it was being sent", () => {
    const now = { ...draft, text: "One more", images: [image("a"), image("b")] };
    expect(withoutSent(now, draft)).toEqual({
      ...EMPTY_DRAFT,
      text: " more",
      images: [image("b")],
    });
    expect(withoutSent({ ...draft, text: "Other" }, draft).text).toBe("Other");
  });

  test("keeps its options when it steers", () => {
    expect(withoutSent(draft, partToSend(draft, true))).toEqual({
      ...EMPTY_DRAFT,
      options: draft.options,
    });
  });

  test("reads a stored selection as UTF-8", () => {
    expect(textOfBase64(Buffer.from("é → 😀").toString("base64"))).toBe("é → 😀");
  });
});

describe("completion", () => {
  // `|` is the caret.
  test.each([
    ["/re|", "command re"],
    ["/review |", null],
    ["see /re|", null],
    ["@|", "file "],
    ["(@src/a|.py), so", "file src/a"],
    ['a\n@"my no|', "file my no"],
    ['@"my notes" |', null],
    ["me@example|", null],
    ["@a.py:1|", null],
  ])("%j looks for %j", (typed, expected) => {
    const stem = stemAt(typed.replace("|", ""), typed.indexOf("|"));
    expect(stem && `${stem.kind} ${stem.query}`).toBe(expected);
  });

  test.each([
    ["See @a| now", "See [@a ]now"],
    ["(@a|.py), so", "([@a.py]), so"],
    ["@a|Keep this", "[@a]Keep this"],
  ])("@a.py replaces no word of the user's in %j", (typed, expected) => {
    const text = typed.replace("|", "");
    const stem = stemAt(text, typed.indexOf("|"))!;
    const end = endOfReplaced(text, stem, "@a.py");
    expect(`${text.slice(0, stem.start)}[${text.slice(stem.start, end)}]${text.slice(end)}`).toBe(
      expected,
    );
  });

  test("commands that start with the query come first", () => {
    const commands = ["pre-Review", "init", "review"].map((name) => ({
      name,
      description: "",
      hint: null,
    }));
    expect(commandsMatching(commands, "REV").map(({ name }) => name)).toEqual([
      "review",
      "pre-Review",
    ]);
  });

  test("a path is quoted only if the daemon would end it early", () => {
    expect(["src/a.py", "my notes", "a(1)", "log:12"].map(mentionOf)).toEqual([
      "@src/a.py",
      '@"my notes"',
      '@"a(1)"',
      '@"log:12"',
    ]);
  });
});

describe("options", () => {
  function option(id: string, category: string | null, ...values: string[]): AgentOption {
    return { id, name: id, category, value: values[0], choices: choicesOf(values) };
  }
  const options = [
    option("fast", null, "off", "on"),
    option("mode", "mode", "code"),
    option("llm", "model", "small", "large"),
  ];

  test("the model comes first, and one without a choice is not offered", () => {
    expect(optionsToOffer(options).map(({ id }) => id)).toEqual(["llm", "fast"]);
  });

  test("a choice that the agent no longer has is dropped", () => {
    expect(stillOffered({ llm: "huge", fast: "on", gone: "x" }, options)).toEqual({ fast: "on" });
  });

  test("a queued prompt's choice holds for the prompt after it", () => {
    const invocations = [
      { status: "cancelled", options: { fast: "on" } },
      { status: "queued", options: { llm: "large" } },
    ] as Partial<Invocation>[] as Invocation[];
    expect(valuesAhead({ invocations }, options)).toEqual({
      fast: "off",
      mode: "code",
      llm: "large",
    });
  });
});

describe("attachments", () => {
  test("are refused just past each limit", () => {
    const file = { name: "a.png", type: "image/png", size: 5 * 2 ** 20 };
    expect(imageRefusal(file, 7)).toBeNull();
    expect(imageRefusal(file, 8)).toContain("8 images");
    expect(imageRefusal({ ...file, size: file.size + 1 }, 0)).toContain("over 5 MiB");
    expect(imageRefusal({ ...file, type: "image/svg+xml" }, 0)).toContain("not a PNG");
    const full = "é".repeat(128 * 2 ** 10);
    expect(selectionRefusal(lines(full))).toBeNull();
    expect(selectionRefusal(lines(`${full}.`))).toContain("over 256 KiB");
  });

  test("make a prompt unsent until it is sent again with them", () => {
    function withImage(id: string, name: string, has_started: boolean): Invocation {
      const attachments = [
        { kind: "image", attachment_id: id, name, media_type: "image/png" } as const,
      ];
      return { id, prompt: "", status: "cancelled", has_started, attachments };
    }
    const invocations = [
      withImage("1", "a", false),
      withImage("2", "b", false),
      withImage("3", "a", true),
    ];
    expect(unsentPrompts({ invocations, playbook: null } as Run).map(({ id }) => id)).toEqual([
      "2",
    ]);
  });
});

describe("an answer", () => {
  function asking(field: Partial<QuestionField>): Question {
    const usual = {
      name: "constructor",
      title: "It",
      description: null,
      choices: [],
      required: false,
      default: null,
      secret: false,
    };
    return {
      request_id: "1",
      message: "Well?",
      schema: {},
      fields: [{ ...usual, kind: "text", ...field }],
    };
  }

  test.each<[Partial<QuestionField>, string | string[] | undefined, unknown]>([
    [{ kind: "text" }, undefined, undefined],
    [{ kind: "text" }, " a\n", " a\n"],
    [{ kind: "text", default: "a" }, "", undefined],
    [{ kind: "number" }, "-1.5", -1.5],
    [{ kind: "integer", default: 0 }, undefined, 0],
    [{ kind: "boolean", default: false }, undefined, false],
    [{ kind: "boolean" }, undefined, undefined],
    [{ kind: "any_of", default: ["a"] }, undefined, ["a"]],
    [{ kind: "any_of" }, [], undefined],
    [{ kind: "any_of", required: true }, [], []],
  ])("to %j with %j is %j", (field, entry, value) => {
    const answer = answerOf(asking(field), entry === undefined ? {} : { constructor: entry });
    expect(answer).toEqual({
      request_id: "1",
      content: value === undefined ? {} : { constructor: value },
    });
  });

  test("is not sent with a malformed number", () => {
    expect(() => answerOf(asking({ kind: "integer" }), { constructor: "1.5" })).toThrow(
      "whole number",
    );
    expect(() => answerOf(asking({ kind: "number" }), { constructor: "1,5" })).toThrow("a number");
  });

  test("is filled in again for the same question, and for no other", () => {
    const question = asking({ name: "it" });
    const kept = keepEntries(question, { it: "typed" });
    expect(entriesFor({ ...question, request_id: "2" }, kept)).toEqual({ it: "typed" });
    expect(entriesFor({ ...question, message: "And now?" }, kept)).toEqual({});
  });
});
