// The task board's own page in Chromium, by mouse and by keyboard.
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { Bench } from "../../client/test/harness/bench";
import { installCanvas, openCanvas } from "../../client/test/harness/canvases";
import { chromiumOptions } from "../../client/test/harness/chromium";

test("the person adds, moves, edits and deletes cards while an agent changes them", async () => {
  const bench = await Bench.start();
  const board = await openCanvas(bench, installCanvas(bench, "task-board"));
  const browser = await chromium.launch(chromiumOptions());
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const errors: Error[] = [];
  page.on("pageerror", (error) => errors.push(error));
  await page.goto(board.url);

  const column = (name: string) => page.getByRole("region", { name });
  const card = (id: number) => page.getByRole("listitem", { name: `#${id} ` });
  const titles = async (name: string) =>
    (await column(name).locator(".title").allInnerTexts()).join();
  const shows = (layout: string) =>
    expect
      .poll(async () => (await Promise.all(["To do", "Doing", "Done"].map(titles))).join(" | "))
      .toBe(layout);
  const press = (key: string) => page.keyboard.press(key);

  await page.getByLabel("Add a card to To do").fill("<b>C</b>");
  await board.invoke("add_cards", { cards: [{ title: "A" }, { title: "B" }] });
  await shows("A,B |  | ");
  await press("Enter");
  await shows("A,B,<b>C</b> |  | ");

  await card(3).dragTo(column("Done"));
  await shows("A,B |  | <b>C</b>");
  await card(2).dragTo(card(1), { targetPosition: { x: 20, y: 2 } });
  await shows("B,A |  | <b>C</b>");
  await card(3).getByRole("button", { name: "Move to Doing" }).click();
  await shows("B,A | <b>C</b> | ");

  // The focus stays with a card that moves, and passes to a neighbour of one that goes.
  await card(2).press("Shift+ArrowDown");
  await shows("A,B | <b>C</b> | ");
  await press("Shift+ArrowRight");
  await shows("A | <b>C</b>,B | ");
  await press("ArrowUp");
  await page.keyboard.down("Delete");
  await shows("A | B | ");
  await page.keyboard.down("Delete");
  await page.keyboard.up("Delete");
  await press("Enter");

  await page.getByLabel("Title").fill("Mine");
  await press("Escape");
  await card(2).press("Enter");
  await page.reload();
  await board.invoke("update_card", { id: 2, title: "Theirs", notes: "The agent's note" });
  await shows("A | Theirs | ");
  await card(2).press("Enter");
  await press("Enter");
  expect(await page.getByRole("dialog").getByRole("alert").innerText()).toContain("Theirs");
  await press("Enter");
  await shows("A | Mine | ");
  expect(await card(2).innerText()).toContain("The agent's note");

  await card(1).getByRole("button", { name: "Delete" }).click();
  await page.getByText("Deleted #1 A").getByRole("button", { name: "Undo" }).click();
  await shows("A | Mine | ");

  await board.close();
  await page.getByText("no longer connected").waitFor();
  expect(errors).toEqual([]);
});
