// Canvases: the panel, trust, an instance's tab and frame, logs, and prompts.
import { fileURLToPath } from "node:url";
import { adviceOf } from "@sidebench/client";
import { expect, test } from "vitest";
import { installCanvas, openCanvas, promptWith } from "../../client/test/harness/canvases";
import { shows, textOf } from "./browser";
import { withAgent } from "./with-agent";

const PROGRAM = fileURLToPath(new URL("canvas-extension.js", import.meta.url));
const MANIFEST = ".agents/extensions/clicks/canvas.json";
/** The canvas's own server, and its stream breaking when that ends. */
const CANVAS = /^http:\/\/127\.0\.0\.1:\d+\/(events|ask)?$|^Failed to load resource: net::ERR_/;
const extension_id = "clicks";

const manifest = (...args: string[]) =>
  JSON.stringify({ command: [process.execPath, PROGRAM, ...args] });

async function withCanvas(files: Record<string, string> = { [MANIFEST]: manifest() }) {
  const scene = await withAgent({ "a.txt": "one\n", ...files }, CANVAS);
  const { bench, page } = scene;
  const frame = page.locator("iframe[title=Counter]");
  const inside = frame.contentFrame();
  const list = () => bench.api.call("canvas::list", {});
  return {
    ...{ ...scene, frame, inside, list },
    panel: page.getByRole("complementary", { name: "Canvases" }),
    tab: page.getByRole("tab", { name: /^Counter/ }),
    isLive: () => shows(inside.getByRole("status"), "live"),
    async openOutside() {
      await bench.api.call("trust::grant", {});
      return bench.api.call("canvas::open", { extension_id });
    },
    async invoke(action: string, input?: Record<string, string>) {
      const { instance_id } = (await list()).instances[0]!;
      return bench.api.call("canvas::invoke", { instance_id, action, input });
    },
  };
}

test("an extension is listed as it appears, asks for trust, is framed, and loses its frame before it is closed", async () => {
  const { bench, page, ui, panel, frame, inside, list, isLive } = await withCanvas({});
  await ui.press("Alt+x");
  await shows(panel, "sidebench canvas new tasks --board");
  bench.write(MANIFEST, manifest());
  await shows(panel, "not trusted");
  await bench.api.call("trust::grant", {});
  await expect.poll(() => textOf(panel)).not.toContain("not trusted");
  await bench.api.call("trust::revoke", {});
  await shows(panel, "not trusted");

  await ui.click("Open");
  const question = page.getByRole("alertdialog", { name: "Trust this workspace?" });
  await shows(question, "An extension is a program that runs as you.");
  await ui.press("Enter");
  expect((await list()).extensions).toMatchObject([{ trusted: false, running: false }]);
  await ui.click("Trust");
  await isLive();
  await shows(panel, "running");
  expect(await textOf(panel)).not.toContain("not trusted");
  const { instance_id, url } = (await list()).instances[0]!;
  expect(await frame.getAttribute("src")).toBe(url);
  expect(await frame.getAttribute("sandbox")).toBe(
    "allow-scripts allow-same-origin allow-forms allow-modals allow-popups allow-popups-to-escape-sandbox allow-downloads allow-pointer-lock",
  );

  await inside.getByRole("button", { name: "0" }).click();
  await panel.getByRole("heading").click();
  await ui.open("a.txt");
  expect(await frame.isVisible()).toBe(false);
  // A hidden canvas that takes the focus does not get to keep it.
  await inside.locator("input").evaluate((input) => input.focus());
  await ui.editor.and(page.locator(":focus")).waitFor();
  await page.keyboard.type("1");
  await ui.textIs("1one\n");
  await panel.getByRole("button", { name: "Counter" }).click();
  await inside.getByRole("button", { name: "1" }).waitFor();

  await panel.getByRole("button", { name: "Reload" }).click();
  await inside.getByRole("button", { name: "0" }).waitFor();
  await isLive();
  expect((await list()).instances).toMatchObject([{ instance_id }]);

  await page.evaluate(() => {
    const send = window.fetch;
    window.fetch = (url, init) => {
      if (String(url).endsWith("/canvas/close")) {
        document.body.dataset.frames = String(document.querySelectorAll("iframe").length);
      }
      return send(url, init);
    };
  });
  const closed = page.waitForResponse("**/canvas/close");
  await panel.getByRole("heading").click();
  await ui.press("Alt+w");
  expect(await (await closed).json()).toEqual({ closed: true, warning: null });
  expect(await page.locator("body").getAttribute("data-frames")).toBe("0");
  await ui.tabsAre("a.txt, unsaved");
});

test("one that is opened elsewhere leaves the keyboard alone, is touched while in sight, and goes when closed", async () => {
  const { bench, page, ui, pane, tab, frame, openOutside, isLive } = await withCanvas();
  await page.clock.install();
  await ui.open("a.txt");
  await ui.append(1, " two");
  const { instance_id } = await openOutside();
  await ui.tabsAre("a.txt, unsaved", "Counter, canvas");
  await page.keyboard.type(" three");
  await ui.textIs("one two three\n");

  let touches = 0;
  page.on("request", (request) => request.url().endsWith("/canvas/touch") && touches++);
  await page.clock.fastForward("05:00");
  await ui.click("Show it");
  await isLive();
  expect(touches).toBe(1);
  for (const expected of [2, 3]) {
    await page.clock.fastForward("05:00");
    await expect.poll(() => touches).toBe(expected);
  }
  const setHidden = (value: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await setHidden(true);
  await page.clock.fastForward("05:00");
  await setHidden(false);
  await page.getByRole("tab", { name: "a.txt" }).click();
  await page.clock.fastForward("05:00");

  // The extension answers only once the hidden frame has let go of its stream.
  expect((await bench.api.call("canvas::close", { instance_id })).warning).toBeNull();
  expect(await frame.count()).toBe(0);
  await tab.click();
  await shows(pane, "It was closed elsewhere");
  expect(touches).toBe(4);
  await ui.click("Open it again");
  await isLive();
  await ui.tabsAre("a.txt, unsaved", "Counter, canvas");
});

test("logs follow as text, and a crash is explained in the tab and the panel", async () => {
  const { page, ui, pane, panel, tab, frame, list, openOutside, invoke, isLive } =
    await withCanvas();
  await openOutside();
  await isLive();
  await page.reload();
  await isLive();
  await ui.click("Logs");
  const log = page.getByRole("log", { name: "Logs" });
  await shows(log, "Sidebench info Starting.");
  await invoke("log", { level: "warning", message: "<b>bold</b>", stderr: "\x1b[31mred" });
  await shows(log, "log warning <b>bold</b>");
  await expect.poll(() => textOf(log)).toMatch(/stderr \w+ red/);

  await tab.click();
  await expect(invoke("crash")).rejects.toThrow();
  await ui.tabsAre("Counter, closed", "clicks, logs");
  expect(await frame.count()).toBe(0);
  const advice = adviceOf((await list()).extensions[0]!.problem!) ?? "";
  await ui.press("Alt+x");
  for (const place of [pane.getByRole("alert"), panel]) {
    for (const text of ["exited with status 3:\nred", advice.replaceAll("`", "")]) {
      await shows(place, text);
    }
  }
});

test("the person chooses a canvas and its input, and one that cannot be framed says why", async () => {
  const { bench, page, ui, pane, dialog, list } = await withCanvas({
    [MANIFEST]: manifest("--several"),
  });
  await bench.api.call("trust::grant", {});
  await ui.palette(">canvas open clicks");
  await dialog.getByRole("radio", { name: "Odd one" }).check();
  await shows(dialog, "What to show");
  async function openWith(input: string) {
    await dialog.getByRole("textbox", { name: "Input" }).fill(input);
    await ui.press("ControlOrMeta+Enter");
  }
  await openWith("{url}");
  await shows(dialog.getByRole("alert"), "That is not JSON");
  await openWith('{"url": 1}');
  await shows(dialog.getByRole("alert"), "string");
  await openWith('{"url": "http://[::1]:1/"}');
  await pane.getByRole("button", { name: "Open it in a new window" }).waitFor();
  await dialog.waitFor({ state: "detached" });
  await ui.press("Alt+w");

  const odd = { extension_id, canvas_id: "odd" };
  await bench.api.call("canvas::open", odd);
  await shows(pane, "There is nothing to show");
  expect(await page.locator("iframe").count()).toBe(0);
  await ui.press("Alt+w");

  const refusal = bench.api.call("canvas::open", { ...odd, input: { hangs: true } }).catch(String);
  await shows(pane, "Opening Odd one");
  await ui.press("Alt+w");
  expect(await refusal).toContain("DaemonError");
  expect((await list()).instances).toEqual([]);
  await ui.tabsAre();
});

test("a prompt waits whole, and is sent to a new run, dismissed, or sent and linked", async () => {
  const { bench, page, ui, pane, tab, inside, nextTurn, openOutside, invoke } = await withCanvas();
  const form = page.getByRole("form", { name: "Prompt from Counter" });
  const recipient = form.getByRole("combobox", { name: "Send to" });
  async function finishTurn(prompt: string) {
    const turn = await nextTurn();
    expect(turn.prompt).toContain(prompt);
    turn.end();
  }
  await openOutside();
  await inside.getByRole("textbox").fill("Count <b>on</b>");
  await inside.getByRole("button", { name: "Ask" }).click();
  await shows(form.getByRole("group", { name: "Prompt" }), "Count <b>on</b>");
  await recipient.selectOption({ label: "A new run of robot" });
  await ui.click("Send");
  await finishTurn("Count <b>on</b>");
  await form.waitFor({ state: "detached" });

  const long = `${"A line.\n".repeat(200)}The end.`;
  await invoke("send", { prompt: long });
  await ui.tabsAre("Counter, canvas, has a prompt");
  await tab.click();
  await ui.press("Alt+i");
  await page.getByRole("option", { name: "Canvas prompt" }).click();
  await pane.getByRole("button", { name: "Show the canvas" }).waitFor();
  expect(await textOf(form.getByRole("group", { name: "Prompt" }))).toBe(long);
  await form.getByRole("button", { name: "Dismiss" }).click();
  await shows(page.getByRole("status", { name: "State" }), "Resolved");
  await ui.click("Show the canvas");

  const { id } = (await bench.api.call("runs::list", {})).runs[0]!;
  await invoke("send", { prompt: "Once more" });
  await recipient.locator(`option[value="run:${id}"]`).waitFor({ state: "attached" });
  expect(await recipient.inputValue()).toMatch(/^agent:/);
  await recipient.selectOption(`run:${id}`);
  await form.getByRole("checkbox").check();
  await ui.click("Send");
  await finishTurn("Once more");
  await shows(pane.getByRole("status", { name: "Link" }), "Prompts go to robot without asking");
  await invoke("send", { prompt: "Unasked" });
  await finishTurn("Unasked");

  await ui.click("Unlink");
  await ui.click("Link to a run…");
  await shows(page.getByRole("menu"), "without asking");
  await page.getByRole("menuitem", { name: "robot: Count" }).click();
  await pane.getByRole("button", { name: "Unlink" }).waitFor();
});

test("a board keeps its waiting prompt through a reload, and stays open if its new code crashes", async () => {
  const expected = /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/|net::ERR_|status of 502/;
  const { bench, page, ui } = await withAgent(undefined, expected);
  const board = await openCanvas(bench, installCanvas(bench, "task-board"));
  await board.invoke("add_cards", { cards: [{ title: "Build" }] });
  const frame = page.locator('iframe[title="Task board"]');
  const card = frame.contentFrame().getByRole("listitem");
  await card.getByRole("button", { name: "Ask the agent" }).click();
  await promptWith(bench, "Build");

  const notices = page.getByRole("log", { name: "Notices" });
  const path = "../home/.sidebench/extensions/task-board/extension.mjs";
  const code = bench.read(path) ?? "";
  async function reloadWith(changed: string, notice: string) {
    bench.write(path, changed);
    await ui.click("Reload");
    await shows(notices, notice);
  }
  await reloadWith(`import "left-pad";\n${code}`, "npm install");
  await reloadWith(
    code.replace("const { damage } =", 'throw new Error("Broken on purpose");\n$&'),
    "Broken on purpose",
  );
  await ui.screenshot("canvas-reload-failed");
  expect(await textOf(notices)).not.toMatch(/Reloaded|node:internal/);
  await ui.tabsAre("Task board, canvas, has a prompt");

  await reloadWith(code, "Reloaded");
  await expect.poll(() => frame.getAttribute("src")).not.toBe(board.url);
  await shows(card, "Prompt waiting");
  await page.getByRole("form").getByRole("button", { name: "Dismiss" }).click();
  await expect.poll(() => textOf(card)).toMatch(/dismissed/i);
});
