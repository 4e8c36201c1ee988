// The task board, through its actions and the requests of its page.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { Bench } from "../../client/test/harness/bench";
import {
  dismissPrompt,
  installCanvas,
  openCanvas,
  promptWith,
  sendPrompt,
  type Input,
} from "../../client/test/harness/canvases";
import { declareAgent } from "../../client/test/harness/scripted-agent";
import type { Card } from "../task-board/board.mjs";
import type { Shown } from "../task-board/extension.mjs";
import { post, watch } from "./site";

type Opened = Awaited<ReturnType<typeof openCanvas>>;

async function start(...titles: string[]) {
  const bench = await Bench.start();
  const board = await openCanvas(bench, installCanvas(bench, "task-board", "release-plan"));
  await board.invoke("add_cards", { cards: titles.map((title) => ({ title })) });
  return { bench, board };
}

async function listed(board: Opened): Promise<string[]> {
  const { cards } = (await board.invoke("list_cards")) as { cards: Card[] };
  return cards.map(({ id, column, title }) => `${column} ${id} ${title}`);
}

test("agents and the person change one board, which every instance shows", async () => {
  const { bench, board } = await start("Build", "Test", "Ship");
  const other = await openCanvas(bench, "release-plan");
  expect(other.title).toBe("Release plan");
  const pages = [await watch<Shown>(board.url), await watch<Shown>(other.url)];

  expect(await board.invoke("update_card", { id: 1, column: "done", notes: "Green." })).toEqual({
    card: { id: 1, column: "done", title: "Build", notes: "Green." },
  });
  await board.invoke("update_card", { id: 3, before: 2 });
  await post(other.url, "add", { cards: [{ title: " Write\nnotes ", column: "doing" }] });
  await post(other.url, "update", { id: 3, title: "Ship it" });
  const all = ["todo 3 Ship it", "todo 2 Test", "doing 4 Write notes", "done 1 Build"];
  expect(await listed(board)).toEqual(all);

  await other.invoke("remove_cards", { ids: [2, 4] });
  await board.invoke("add_cards", { cards: [{ title: "Rest" }] });
  await post(board.url, "restore", { id: 2, column: "todo", title: "Test", notes: "", before: 5 });
  expect(await listed(board)).toEqual(["todo 3 Ship it", "todo 2 Test", "todo 5 Rest", all[3]]);
  for (const page of pages) {
    await expect.poll(() => page.state.cards.map(({ id }) => id).sort()).toEqual([1, 2, 3, 5]);
  }

  expect(await other.close()).toEqual({ closed: true, warning: null });
  await expect.poll(() => pages.map(({ hasEnded }) => hasEnded)).toEqual([false, true]);
});

test("a change that is refused leaves nothing of itself", async () => {
  const { board } = await start("Build", "Test");
  const many = Array.from({ length: 499 }, () => ({ title: "More" }));
  const refusals: [string, Input | undefined, string][] = [
    ["add_cards", { cards: [{ title: "Fine" }, { title: " " }] }, "invalid_input"],
    ["add_cards", undefined, "invalid_input"],
    ["add_cards", { cards: many }, "board_full"],
    ["update_card", { id: 9, title: "Gone" }, "unknown_card"],
    ["update_card", { id: 1, column: "done", before: 2 }, "invalid_input"],
    ["remove_cards", { ids: [1, 9] }, "unknown_card"],
  ];
  for (const [action, input, code] of refusals) {
    await expect(board.invoke(action, input), action).rejects.toMatchObject({ code });
  }
  const card = { id: 1, column: "todo", title: "Twice", notes: "" };
  expect((await post(board.url, "restore", card)).status).toBe(400);
  expect((await post(board.url, "update", { id: 1, column: "later" })).status).toBe(400);
  expect((await post(board.url, "set-aside")).status).toBe(400);
  expect(await listed(board)).toEqual(["todo 1 Build", "todo 2 Test"]);
});

test("the cards outlast a reload and a killed daemon", async () => {
  const { bench, board } = await start("Build");
  await bench.api.call("canvas::reload", { extension_id: "release-plan" });
  await board.invoke("add_cards", { cards: [{ title: "Test" }] });
  await bench.stop();
  await bench.serve();
  const again = await openCanvas(bench, "release-plan");
  expect(await listed(again)).toEqual(["todo 1 Build", "todo 2 Test"]);
});

test("a damaged file is left alone until it is mended, or the person sets it aside", async () => {
  const { bench, board } = await start("Build");
  const states = join(bench.home, "canvas/state");
  const file = join(states, fs.readdirSync(states).join(), "board.json");
  const sound = fs.readFileSync(file, "utf8");
  const page = await watch<Shown>(board.url);
  const add = () => board.invoke("add_cards", { cards: [{ title: "Test" }] });

  for (const damaged of ["", sound.slice(0, 40), sound.replace('"next_id": 2', '"next_id": 1')]) {
    fs.writeFileSync(file, damaged);
    await expect(add()).rejects.toMatchObject({ code: "damaged_board" });
    expect(fs.readFileSync(file, "utf8")).toBe(damaged);
  }
  await expect.poll(() => page.state.damage).toContain(file);

  fs.writeFileSync(file, sound);
  await post(board.url, "refresh");
  await expect.poll(() => page.state).toMatchObject({ damage: null, cards: [{ title: "Build" }] });

  fs.writeFileSync(file, "{ precious");
  await post(board.url, "set-aside");
  await add();
  expect(await listed(board)).toEqual(["todo 1 Test"]);
  const [, kept = ""] = fs.readdirSync(dirname(file)).sort();
  expect(fs.readFileSync(join(dirname(file), kept), "utf8")).toBe("{ precious");
});

test("each card shows what became of its own prompt", async () => {
  const { bench, board } = await start("Build", "Test", "Ship");
  await board.invoke("update_card", { id: 1, notes: "For both targets." });
  const nextTurn = await declareAgent(bench, "puppet");
  const page = await watch<Shown>(board.url);
  const stages = () => page.state.cards.map(({ ask }) => ask?.stage).join(" ");

  for (const id of [1, 2, 3]) await post(board.url, "ask", { id });
  expect((await post(board.url, "ask", { id: 1 })).status).toBe(400);
  await expect.poll(stages).toBe("waiting waiting waiting");
  expect((await promptWith(bench, "#1")).canvas?.prompt).toMatch(
    /Build\n\nFor both targets\.\n\n.*update_card.*"id": 1,/,
  );

  await dismissPrompt(bench, "#2");
  await expect.poll(stages).toBe("waiting dismissed waiting");

  await sendPrompt(bench, "#1", "puppet");
  const building = await nextTurn();
  await sendPrompt(bench, "#3", "puppet");
  const shipping = await nextTurn();
  await expect.poll(stages).toBe("working dismissed working");

  building.say("Both are built.");
  building.end();
  await expect.poll(stages).toBe("answered dismissed working");
  expect(page.state.cards[0]?.ask?.text).toBe("Both are built.");
  shipping.crash("Sprang a leak");
  await post(board.url, "ask", { id: 2 });
  await expect.poll(stages).toBe("answered waiting failed");
});
