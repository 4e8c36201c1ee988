// The client half's mutating calls are a closed list, and all but two reports go through the helper.
import { expect, test } from "vitest";
import { readSources, survey, type Sources } from "./allowlist";

const ALLOWED = {
  steer: [
    ...["attention::set", "attention::undo", "editor::unsaved"],
    ...["journal::restore", "journal::saved", "journal::undo"],
    ...["runs::answer", "runs::apply", "runs::cancel", "runs::restore_stash", "runs::resume"],
  ],
  host: ["editor::git::commit"],
  launch: [
    ...["definitions::rollback", "definitions::save", "runs::launch", "runs::probe"],
    ...["schedules::create", "schedules::trigger"],
  ],
};

const sources = readSources();

function check(checked: Sources) {
  const { byScope, violations } = survey(checked);
  expect(violations).toEqual([]);
  expect(byScope).toEqual(ALLOWED);
}

test("the calls that need more than `read` are exactly the list", () => check(sources));

test.each([
  'const erase = { operation: "definitions::delete" }',
  'const save = { operation: "editor::save" }',
  'client.call("journal::forget", {})',
])("an added mutation fails it: %s", (code) => {
  expect(() => check({ ...sources, "src/client/added.ts": code })).toThrow("to deeply equal");
});

test.each(Object.values(ALLOWED).flat())("a removed mutation fails it: %s", (id) => {
  const use = new RegExp(`operation: "${id}",|(?<=\\.)call\\("${id}", [^)]*\\)`, "g");
  const without = Object.entries(sources).map(([file, text]) => [file, text.replace(use, "")]);
  const { byScope } = survey(Object.fromEntries(without));
  const left = Object.values(ALLOWED)
    .flat()
    .filter((other) => other !== id);
  expect(Object.values(byScope).flat().sort()).toEqual(left.sort());
  expect(() => check(Object.fromEntries(without))).toThrow("to deeply equal");
});

test.each([
  ['client.call("runs::cancel", { run_id })', "calls runs::cancel without the helper"],
  ['client.call("journal::saved", place)', "calls journal::saved without the helper"],
  ['client.call("editor::unsaved", report)', "calls editor::unsaved without the helper"],
  [
    'client.call("journal::undo", { dry_run: true, ...rest })',
    "calls journal::undo without the helper",
  ],
  ["client.call(id, {})", "calls an operation that it does not name"],
  ["client.call(`runs::${verb}`, {})", "calls an operation that it does not name"],
  ["const mutation = { operation: id }", "declares an operation that it does not name"],
  ["const { call } = client", "takes hold of `call`"],
  ['client["call"]("runs::cancel", {})', "takes hold of `call`"],
  ['client.send("/api/v1/runs/cancel", { body })', "names a route"],
  ["fetch(url)", "uses fetch"],
  ["fetchOverSocket(socket, url)", "uses fetchOverSocket"],
  ['import { request } from "node:http"', "uses node:http"],
])("a way around the helper is found: %s", (code, violation) => {
  expect(survey({ "src/client/added.ts": code }).violations).toEqual([
    `src/client/added.ts ${violation}`,
  ]);
});
