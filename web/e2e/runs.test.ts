// Runs in the page: launch, permissions, cancel, resume and review comments.
import { expect, test } from "vitest";
import { DAEMON_DOWN, shows, textOf } from "./browser";
import { TEXT, withAgent } from "./with-agent";

const COMMAND = { title: "Run a command", kind: "execute", rawInput: { command: "rm -r build" } };

test("the first launch asks for trust, which a repeated key does not grant, and the next does not ask", async () => {
  const { bench, page, ui, dialog, nextTurn, transcript, statusIs } = await withAgent();
  bench.write("../home/.sidebench/agents/broken.md", "no front matter");
  bench.write("../home/.sidebench/agents/absent.md", '---\ncommand: ["no-such-agent"]\n---\n');
  await ui.press("Alt+l");
  await shows(page.getByRole("complementary"), "No agent has run");
  await ui.press("Alt+a");
  await page.keyboard.type("Tidy up");
  await dialog.getByRole("radio", { name: /^robot/ }).check();
  const { agents } = await bench.api.call("runs::agents", {});
  const unusable = agents.filter(({ installed, error }) => !installed || error);
  expect(unusable.map(({ name }) => name)).toEqual(expect.arrayContaining(["absent", "broken"]));
  for (const { name, install, error } of unusable) {
    expect(await dialog.getByRole("radio", { name: RegExp(`^${name}`) }).isDisabled()).toBe(true);
    await shows(dialog, error ?? install ?? "not found");
  }
  await dialog.getByRole("radio", { name: "Allow edits" }).check();
  await ui.press("ControlOrMeta+Enter");
  await shows(dialog.getByRole("alert"), "Trust this workspace?");
  await ui.press("ControlOrMeta+Enter");
  expect((await bench.client.call("trust::list", {})).workspaces).toEqual([]);

  await ui.click("Trust and start");
  const turn = await nextTurn();
  expect(turn.prompt).toContain("Tidy up");
  expect(await turn.ask(turn.edit("a.txt", "new\n"))).toBe("yes");
  await shows(transcript, "Allowed by the run's permissions");
  turn.end();
  await statusIs("finished");

  await ui.press("Alt+a");
  await page.keyboard.type("Take too long");
  await dialog.getByRole("spinbutton", { name: "Time limit" }).fill("0.02");
  await ui.click("Start");
  await statusIs("timed out");
  await expect
    .poll(() => textOf(page.getByRole("listbox", { name: "Runs" }).getByRole("option")))
    .toMatch(/^Take too long.*timed out.*\nTidy up.*finished/);
});

test("a launch whose answer was lost starts one run when it is tried again", async () => {
  const { bench, page, ui, dialog, statusIs } = await withAgent({}, DAEMON_DOWN);
  await bench.api.call("trust::grant", {});
  let launches = 0;
  await page.route("**/runs/launch", (route) =>
    launches++ ? route.continue() : route.fetch().then(() => route.abort()),
  );
  await ui.press("Alt+a");
  await page.keyboard.type("Once");
  await dialog.getByRole("radio", { name: /^robot/ }).check();
  await ui.click("Start");
  await shows(dialog.getByRole("alert"), "was interrupted");
  await ui.click("Start");
  await statusIs("running");
  expect((await bench.api.call("runs::list", {})).runs).toHaveLength(1);
});

test("a permission request shows its diff or command, and only a deliberate key answers it", async () => {
  const scene = await withAgent({ "a.txt": TEXT }, undefined, true);
  const { bench, page, ui, launch, transcript, followUp, statusIs } = scene;
  const { run_id, turn } = await launch();
  const prompt = page.getByRole("region", { name: "Permission" });
  const armed = () => prompt.getByRole("button", { name: "Deny", disabled: false }).waitFor();

  let answer = turn.ask(turn.edit("a.txt", "one\nTWO\nthree\nfour\n"));
  await statusIs("waiting for you");
  await armed();
  expect(await textOf(prompt.locator(":is(.added, .removed) .code"))).toBe("two\nTWO");
  await expect.poll(() => page.title()).toMatch(/^\(1\) /);
  await ui.press("ControlOrMeta+Enter", "ControlOrMeta+Backspace", "y", "Enter");
  expect(await followUp.inputValue()).toBe("y\n");
  await ui.press("Alt+p", "y", "a", "Enter", "Space");
  expect((await bench.client.call("runs::get", { run_id })).status).toBe("waiting");
  await ui.press("ControlOrMeta+Enter");
  expect(await answer).toBe("yes");
  await shows(transcript, "Allowed: Edit a.txt");

  answer = turn.ask(COMMAND);
  await shows(prompt, "rm -r build");
  await armed();
  await ui.press("ControlOrMeta+Enter", "Alt+w", "Alt+p");
  await prompt.and(page.locator(":focus")).waitFor();
  await armed();
  await ui.press("ControlOrMeta+Backspace");
  expect(await answer).toBe("no");
  await shows(transcript, "Denied: Run a command");

  answer = turn.ask({ ...COMMAND, title: "Run it again" });
  await shows(prompt, "Run it again");
  await ui.click("Always allow");
  expect(await answer).toBe("always");

  await bench.api.call("editor::save", { path: "a.txt", content: `mine\n${TEXT}` });
  await bench.exec("tidier", "echo tidy >> a.txt; echo tidy > '<b>.txt'");
  answer = turn.ask({ ...COMMAND, rawInput: { command: "git reset --hard && git clean -fd" } });
  await shows(prompt, "uncommitted work that is not this run's, in 2 files.");
  expect(await textOf(prompt.getByRole("listitem"))).toBe(
    "a.txt by You, tidier\n<b>.txt by tidier",
  );
  expect(await textOf(prompt.getByRole("button"))).toBe("Deny\nAllow anyway");
  await armed();
  await ui.press("Alt+p", "ControlOrMeta+Enter");
  await ui.screenshot("endangered");
  await prompt.getByRole("link", { name: "a.txt" }).click();
  await ui.textIs(`mine\n${TEXT}tidy\n`);
  await ui.press("Alt+i");
  await page.getByRole("option", { name: /uncommitted work/ }).click();
  await shows(prompt, "a.txt by You");
  await ui.screenshot("endangered-item");
  await ui.click("Deny");
  expect(await answer).toBe("no");
  await expect.poll(() => page.title()).toBe("project · Sidebench");
});

test("a follow-up queues on a live run, and a cancelled run is resumed", async () => {
  const { page, ui, launch, nextTurn, transcript, followUp, statusIs } = await withAgent();
  const { turn } = await launch();
  const prompts = transcript.getByRole("article", { name: "Prompt" });
  await page.keyboard.type("Then this");
  await ui.press("ControlOrMeta+Enter");
  await shows(prompts.last(), "queued");
  await expect.poll(() => followUp.inputValue()).toBe("");
  turn.end();

  const second = await nextTurn();
  expect(second.prompt).toContain("Then this");
  second.tool({ title: "Sleep", kind: "execute" });
  await shows(transcript, "Sleep");
  await shows(page.getByRole("contentinfo"), "1 running");
  await ui.click("Cancel");
  await statusIs("cancelled");
  await shows(prompts.last(), "cancelled");

  await followUp.fill("Try again");
  await page.reload();
  await ui.click("Runs");
  await page.getByRole("option", { name: "Do it" }).click();
  await ui.click("Send");
  expect((await nextTurn()).prompt).toContain("Try again");
  await statusIs("running");
  await expect.poll(() => prompts.count()).toBe(3);
  await ui.press("Alt+c");
  await statusIs("cancelled");
});

test("a run that the daemon's death interrupted keeps its transcript and is resumed", async () => {
  const { bench, ui, launch, nextTurn, transcript, statusIs } = await withAgent({}, DAEMON_DOWN);
  (await launch()).turn.say("Before.");
  await shows(transcript, "Before.");
  await bench.stop();
  await bench.serve();
  await statusIs("interrupted");
  await ui.click("Resume");
  (await nextTurn()).say("After.");
  await expect.poll(() => textOf(transcript.locator(".markdown"))).toBe("Before.\nAfter.");
});

test("the banner and the conflict name an agent that reports its write late", async () => {
  const { bench, ui, launch } = await withAgent();
  const { turn } = await launch();
  await ui.open("a.txt");
  await ui.append(1, " mine");
  const edit = turn.edit("a.txt", "ONE\ntwo\nthree\nfour\n");
  bench.write("a.txt", "ONE\ntwo\nthree\nfour\n");
  await shows(ui.alert, "Another program changed this file");
  await ui.save();
  await shows(ui.alert, "Another program changed the same lines");
  turn.tool(edit)();
  await shows(ui.alert, "robot changed the same lines");
  await ui.click("Back to my text");
  await shows(ui.alert, "robot changed this file");
});

test("an attached run takes no follow-up", async () => {
  const { bench, page, ui, pane, followUp } = await withAgent();
  await bench.api.call("runs::attach", { name: "guest" });
  await ui.click("Runs");
  await page.getByRole("option", { name: "guest" }).click();
  await shows(pane, "started elsewhere");
  expect(await followUp.count()).toBe(0);
});

test("line comments are kept as drafts, follow their lines, and are sent as one follow-up", async () => {
  const { bench, page, ui, launch, nextTurn, pane, transcript, statusIs } = await withAgent();
  const { turn } = await launch();
  turn.write("a.txt", "one\nTWO\nthree\nfour\n");
  turn.end();
  await statusIs("finished");
  await ui.click("Review 1 file");
  await pane.getByRole("group", { name: "Review" }).and(page.locator(":focus")).waitFor();
  const comment = (line: number) => pane.getByRole("textbox", { name: `Comment on a.txt:${line}` });

  await ui.press("c");
  await page.keyboard.type("keep up, fix");
  await ui.press("Escape", "c");
  expect(await comment(2).inputValue()).toBe("keep up, fix");
  await comment(2).fill("No shouting");
  await pane.getByRole("row", { name: /one/ }).getByRole("button").click();
  await pane.getByRole("row", { name: /three/ }).getByRole("button").click();
  await ui.press("Alt+ArrowDown");
  await page.keyboard.type("Add");
  expect(await comment(4).inputValue()).toBe("Add");

  await bench.api.call("editor::save", { path: "a.txt", content: `zero\n${bench.read("a.txt")}` });
  await comment(5).and(page.locator(":focus")).waitFor();
  await page.keyboard.type(" five");
  await page.reload();
  await ui.connectionIs("Connected");
  await ui.palette("#robot");
  expect(await comment(3).inputValue()).toBe("No shouting");
  await ui.click("Send 2 comments");
  const { prompt } = await nextTurn();
  expect(prompt).toMatch(/a\.txt\D+3[^]*No shouting[^]*a\.txt\D+5[^]*Add five/);
  await shows(transcript, "a.txt:5 Add five");

  await ui.click("Review 1 file");
  await shows(pane, "TWO");
  expect(await pane.getByRole("textbox").count()).toBe(0);
});

test("a run that is not traced says why", async () => {
  const { bench, ui, pane, launch } = await withAgent();
  await launch("Traced");
  expect(await pane.getByRole("note").count()).toBe(0);
  await ui.press("Alt+w");
  await bench.stopTracing();
  await launch("Inferred");
  await shows(pane.getByRole("note"), "not traced: trace is false in config.toml.");
});
