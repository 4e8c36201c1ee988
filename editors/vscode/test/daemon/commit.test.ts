// Committing a run, against a real daemon and real git.
import { uncommittedHunks } from "@sidebench/client";
import { APPLY_FIRST, NOTHING_TO_COMMIT } from "@sidebench/client/display/commits";
import { expect, test, vi } from "vitest";
import { Bench } from "../../../../client/test/harness/bench";
import { declareAgent } from "../../../../client/test/harness/scripted-agent";
import { commit } from "../../src/client/mutations/commit";
import { mutate } from "../../src/client/mutations/mutate";
import { ScriptedUi } from "../scripted-ui";

const TEXT = "one\ntwo\nthree\nfour\nfive\n";
const UNTICK_NONE = "";

async function newestRun(bench: Bench) {
  return (await bench.api.call("runs::list", {})).runs[0];
}

async function commitNewest(bench: Bench, ...answers: string[]) {
  const ui = new ScriptedUi(answers);
  await mutate({ client: bench.client, ui }, commit, await newestRun(bench));
  return ui;
}

test("only uncommitted hunks are offered, and others' lines go along only if chosen", async () => {
  const bench = await Bench.start({ "a.txt": TEXT }, { git: true });
  await bench.api.call("editor::save", { path: "a.txt", content: TEXT.replace("five", "mine") });
  await bench.exec("sed", "sed -i 's/one/1/; s/mine/5/' a.txt");

  const first = await commitNewest(bench, "a.txt:5", "The first");
  expect(first.told.join()).toMatch(/^Committed 1 file as \w{7}\.$/);
  expect(bench.git("show", "HEAD:a.txt")).toBe("1\ntwo\nthree\nfour\nfive");

  const dismissed = await commitNewest(bench, UNTICK_NONE);
  expect(dismissed.shown[0]).toMatch(/The hunks to commit\na.txt:5$/);
  expect(dismissed.shown[1]).toContain("a.txt:5 rests on uncommitted work by you");
  await commitNewest(bench, UNTICK_NONE, "Take Those Lines Along", "The second");
  expect(bench.git("log", "--format=%s")).toBe("The second\nThe first\nFirst commit");
  expect((await commitNewest(bench)).told).toEqual([NOTHING_TO_COMMIT]);
});

test("work that is not lines is offered and committed too, and a secret is not", async () => {
  const files = { "moved.txt": TEXT, "gone.txt": "gone\n", "run.sh": "true\n", "old.bin": "\0a" };
  const bench = await Bench.start(files, { git: true });
  const script = [
    "mv moved.txt there.txt; rm gone.txt; chmod +x run.sh; echo false >> run.sh; touch empty",
    "printf '\\0b' > old.bin; printf '\\0c' > new.bin; ln -s run.sh link; echo A=1 > .env",
  ];
  await bench.exec("sh", script.join("; "));
  await commitNewest(bench, "run.sh:2", "All but one line");
  expect(bench.git("status", "--porcelain")).toBe(" M run.sh\n?? .env");
  const left = await uncommittedHunks(bench.api, (await newestRun(bench)).id);
  expect(left.files).toMatchObject([{ path: "run.sh", hunks: [{ added_text: "false\n" }] }]);
});

test("work that is only in a worktree is not offered", async () => {
  const bench = await Bench.start({ "a.txt": TEXT }, { git: true });
  const nextTurn = await declareAgent(bench, "puppet");
  await bench.api.call("trust::grant", {});
  await bench.api.call("runs::launch", { agent: "puppet", prompt: "Work", executor: "worktree" });
  const turn = await nextTurn();
  turn.write(`${(await newestRun(bench)).work_root}/a.txt`, "new\n");
  turn.end();
  await vi.waitUntil(async () => (await newestRun(bench)).worktree?.to_apply, 15_000);
  expect((await commitNewest(bench)).told).toEqual([APPLY_FIRST]);
});
