// An action happens once, whether it is double-clicked, its key is held or its request is repeated.
import { expect, test } from "vitest";
import { DAEMON_DOWN, shows, start } from "./browser";
import { withAgent } from "./with-agent";

const LINES = Array.from({ length: 40 }, (_, index) => `line ${index}\n`).join("");

test("a held U and a double click on Undo each undo one hunk, and a held letter types", async () => {
  const { bench, page, ui, pane, followUp, launch, statusIs } = await withAgent({ "a.txt": LINES });
  const { turn } = await launch();
  await ui.hold("x", () => followUp.waitFor());
  expect(await followUp.inputValue()).toBe("xxxx");
  turn.write("a.txt", LINES.replace(/^line \d*5$/gm, "FIVE"));
  turn.end();
  await statusIs("finished");
  await ui.click("Review 1 file");
  await shows(pane, "4 hunks to review");

  let undos = 0;
  page.on("request", (request) => (undos += Number(request.url().endsWith("/journal/undo"))));
  await ui.hold("u", () => shows(pane, "1 undone"));
  const perHunk = undos;
  const keep = pane.getByRole("button", { name: "Keep", exact: true }).first();
  await ui.slowDoubleClick(keep, () => shows(pane, "1 kept"));
  await pane.getByRole("button", { name: "Undo", exact: true }).last().dblclick();
  await shows(pane, "1 hunk to review, 1 kept, 2 undone");
  expect(undos).toBe(2 * perHunk);
  expect(bench.read("a.txt")?.match(/FIVE/g)).toHaveLength(2);
});

test("a Create whose answer was lost makes no twin, and Run now starts one run", async () => {
  const { bench, page, ui, dialog, pane, nextTurn } = await withAgent(undefined, DAEMON_DOWN);
  await bench.api.call("trust::grant", {});
  await ui.press("Alt+s");
  await ui.slowDoubleClick(page.getByRole("button", { name: "Schedule a run" }), () =>
    dialog.waitFor(),
  );
  await page.keyboard.type("Nightly");
  await dialog.getByRole("radio", { name: /^robot/ }).check();
  await dialog.getByRole("textbox", { name: "Prompt" }).fill("Review");
  await dialog.getByRole("radio", { name: "Start another" }).check();
  await page.route("**/schedules/create", (route) => route.fetch().then(() => route.abort()), {
    times: 1,
  });
  await ui.click("Create");
  await shows(dialog.getByRole("alert"), "was interrupted");
  await ui.press("Escape");
  await ui.click("New schedule");
  await ui.click("Create");
  await shows(pane, "Weekdays at 09:00, ");
  expect((await bench.api.call("schedules::list", {})).schedules).toHaveLength(1);

  let triggers = 0;
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route("**/schedules/trigger", (route) => {
    triggers++;
    return released.then(() => route.continue());
  });
  await page.getByRole("button", { name: "Run now" }).dblclick();
  // A separate press is dropped too, for as long as the first has no answer.
  await ui.press("Enter");
  release();
  await nextTurn();
  await shows(page.getByRole("log", { name: "Notices" }), "Started Nightly");
  expect(triggers).toBe(1);
});

test("the find bar steps at every click, and while Enter is held", async () => {
  const { page, ui } = await start({ "a.txt": LINES });
  const status = page.getByRole("contentinfo");
  await ui.open("a.txt");
  await ui.press("ControlOrMeta+f");
  await page.keyboard.type("line");
  await ui.hold("Enter", () => shows(status, "Ln 1, Col 5"));
  await shows(status, "Ln 4,");
  await page.getByRole("button", { name: "next", exact: true }).click({ clickCount: 3 });
  await shows(status, "Ln 7,");
});
