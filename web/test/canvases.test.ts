// The pure parts of canvases: addresses, input, folders and wording.
import { withExtensionRisk } from "@sidebench/client/display/canvases";
import { expect, test } from "vitest";
import { placementOf } from "../src/features/canvases/address";
import { touchesExtensions } from "../src/features/canvases/folders";
import { fieldsOf, parseInput, takesInput } from "../src/features/canvases/input";

test.each([
  ["http://127.0.0.1:4000/?token=a", "frame"],
  ["https://LOCALHOST:4000", "frame"],
  ["http://[::1]:4000/", "window"],
  ["http://127.0.0.2:4000/", "window"],
  ["http://127.0.0.1:19380/board", "nowhere"],
  ["http://127.1:019380", "nowhere"],
  ["/board", "nowhere"],
  ["about:blank", "nowhere"],
])("%s is placed: %s", (url, placement) => {
  expect(placementOf(url, "http://127.0.0.1:19380")).toBe(placement);
});

test.each([
  [undefined, false],
  [true, false],
  [{ type: "object", properties: {} }, false],
  [{ type: "object", additionalProperties: false }, false],
  [{ type: "object" }, true],
  [{ type: "object", properties: {}, additionalProperties: true }, true],
  [{ properties: { a: {} }, additionalProperties: false }, true],
])("a canvas with the schema %j takes input: %s", (inputSchema, takes) => {
  const canvas = { id: "a", displayName: "", description: "", actions: [], inputSchema };
  expect(takesInput(canvas)).toBe(takes);
});

test("a schema's fields are read whatever their shape", () => {
  const properties = {
    size: { type: ["integer", "null"], description: "In rows" },
    tone: { enum: ["warm", 2] },
    odd: true,
  };
  expect(fieldsOf({ properties, required: ["size"] })).toEqual([
    { name: "size", type: "integer | null", required: true, description: "In rows" },
    { name: "tone", type: '"warm" | 2', required: false, description: "" },
    { name: "odd", type: "", required: false, description: "" },
  ]);
  expect(fieldsOf({ properties: [], required: "size" })).toEqual([]);
});

test("blank text is no input, and other text must be JSON", () => {
  expect(parseInput(" \n")).toBeUndefined();
  expect(parseInput('{"a": 1}')).toEqual({ a: 1 });
  expect(() => parseInput("{a: 1}")).toThrow("That is not JSON");
});

test.each([
  [".agents/extensions/a/extension.mjs", true],
  [".github/extensions", true],
  [".agents", true],
  [".github/workflows/ci.yml", false],
  [".agents/extensions-old/a", false],
])("a change to %s concerns extensions: %s", (path, concerns) => {
  expect(touchesExtensions(path)).toBe(concerns);
});

test.each([
  ["a.mjs was changed", "a.mjs was changed."],
  ["the folder is new. An extension is a program that runs as you", "The folder is new."],
])("the refusal %j names the risk once", (refusal, start) => {
  expect(withExtensionRisk(refusal).split(" Trust covers")[0]).toBe(
    `${start} An extension is a program that runs as you.`,
  );
});
