// Definitions in the page: editing, stale saves, versions, and running a playbook.
import { expect, test } from "vitest";
import { shows, start, textOf } from "./browser";
import { withAgent } from "./with-agent";

const HOME_FILE = "../home/.sidebench/playbooks/tidy.yaml";
const TIDY = "description: Tidies\nagent: claude\nprompt: Tidy up\n";

test("a new definition of each kind saves as it starts, and a mistake is shown at its line", async () => {
  const { bench, page, ui } = await start({});
  for (const kind of ["Agent", "Skill", "Playbook"]) {
    await ui.palette(">New playbook");
    await page.getByRole("textbox", { name: "Name" }).fill("mine");
    await page.getByRole("radio", { name: kind }).check();
    if (kind === "Skill") await page.getByRole("radio", { name: "This workspace" }).check();
    await ui.click("Create");
    await ui.tabsAre(`mine, ${kind.toLowerCase()}, unsaved`);
    await ui.editor.waitFor();
    await ui.save();
    await ui.tabsAre(`mine, ${kind.toLowerCase()}`);
  }
  expect(bench.read("../home/.sidebench/agents/mine.md")).toContain("extends: claude");
  expect(bench.read(".sidebench/skills/mine/SKILL.md")).toContain('name: "mine"');

  await ui.append(4, "y");
  await ui.save();
  await shows(ui.alert, "Line 4");
  await shows(page.locator(".faulty-line"), "type: stringy");
  await page.reload();
  await ui.tabsAre("mine, playbook, unsaved");
  await shows(ui.editor, "type: stringy");
});

test("a stale save loses neither side, and a version can be rolled back", async () => {
  const { bench, page, ui } = await start({ [HOME_FILE]: TIDY });
  await ui.press("Alt+k");
  await page.getByRole("option", { name: /^tidy/ }).click();
  await ui.append(3, " well");
  bench.write(HOME_FILE, TIDY.replace("Tidies", "By hand"));
  await page.getByRole("textbox", { name: "Message" }).fill("Ask for more");
  await ui.save();
  await shows(ui.alert, "changed while you were editing");
  await shows(ui.editor.locator(".cm-deletedChunk"), "By hand");
  expect(bench.read(HOME_FILE)).not.toContain("well");

  await page.getByRole("button", { name: "Take theirs" }).first().click();
  await ui.click("Save over version 2");
  await ui.tabsAre("tidy, playbook");
  expect(bench.read(HOME_FILE)).toBe("description: By hand\nagent: claude\nprompt: Tidy up well\n");

  await page.getByRole("radio", { name: "Versions" }).check();
  const versions = page.getByRole("listbox", { name: "Versions" }).getByRole("option");
  await expect.poll(() => textOf(versions)).toMatch(/^3Ask for more.*\n2.*changed on disk.*\n1/);
  await versions.last().click();
  await page.getByRole("button", { name: "Roll back to 1" }).dblclick();
  await expect.poll(() => bench.read(HOME_FILE)).toBe(TIDY);
  await expect.poll(() => textOf(versions.first())).toMatch(/^4.*current/);
  expect(await page.locator(".toast.error").count()).toBe(0);

  await ui.click("Delete");
  await expect.poll(() => bench.read(HOME_FILE)).toBeNull();
  await ui.click("Undo");
  await expect.poll(() => bench.read(HOME_FILE)).toBe(TIDY);
});

test("customising a built-in playbook overrides it, and a broken file hides nothing", async () => {
  const { bench, page, ui } = await start({ [HOME_FILE]: "steps: 3\n" });
  await ui.press("Alt+k");
  await shows(page.getByRole("option", { name: /^tidy/ }), "Line 1");
  const builtin = page.getByRole("option", { name: /^fix-failing-tests.*built in/ });
  await builtin.click();
  await ui.click("Customise");
  await shows(builtin, "overridden");
  await shows(page.getByRole("tabpanel"), "home · version 1");
  expect(bench.read("../home/.sidebench/playbooks/fix-failing-tests.yaml")).toContain("steps:");
});

test("a playbook takes typed arguments, shows its steps, and goes on after a failure", async () => {
  const { bench, page, ui, dialog, nextTurn, statusIs } = await withAgent();
  const content = `args:
  what: {type: string}
  times: {type: integer, default: 2}
  loud: {type: boolean, default: false}
steps:
  - {agent: robot, prompt: "Say {what} {times} {loud}"}
  - run: [test, -e, ready]
`;
  await bench.api.call("definitions::save", { kind: "playbook", name: "say", content });
  await ui.palette(">Run a playbook");
  await dialog.getByRole("radio", { name: /^say/ }).check();
  expect(await dialog.getByRole("button", { name: "Start" }).isDisabled()).toBe(true);
  await dialog.getByRole("spinbutton", { name: "times" }).fill("5");
  await dialog.getByRole("checkbox", { name: "loud" }).check();
  await dialog.getByRole("textbox", { name: "what" }).fill("hello");
  await ui.press("ControlOrMeta+Enter");
  await ui.click("Trust and start");

  const turn = await nextTurn();
  expect(turn.prompt).toContain("Say hello 5 true");
  const signs = page.getByRole("list", { name: "Steps" }).getByRole("img");
  const steps = expect.poll(() => signs.evaluateAll((all) => all.map((sign) => sign.ariaLabel)));
  await steps.toEqual(["In progress", "To do"]);
  turn.end();
  await steps.toEqual(["Done", "Failed"]);
  bench.write("ready", "");
  await ui.click("Go on");
  await statusIs("finished");
  await steps.toEqual(["Done", "Done"]);
  await ui.click("say v1");
  await shows(page.getByRole("tabpanel"), "Version 1, compared with");
});

test("a name is checked first, a run saves the edits, and a rename and a deletion name the schedules", async () => {
  const { bench, page, ui, dialog, pane } = await withAgent({
    [HOME_FILE]: TIDY.replace("claude", "robot"),
  });
  await bench.api.call("trust::grant", {});
  await bench.api.call("schedules::create", {
    name: "Nightly",
    trigger: { every_s: 86_400 },
    launch: { playbook: "tidy" },
  });
  const name = dialog.getByRole("textbox", { name: "Name" });
  await ui.palette(">New playbook");
  await name.fill("mine.yaml");
  await ui.click("Create");
  await shows(dialog.getByRole("alert"), "cannot be a name");
  await ui.press("Escape", "Alt+k");

  await page.getByRole("option", { name: /^tidy/ }).click();
  await ui.append(3, " well");
  await ui.palette(">Run a playbook");
  await dialog.getByRole("radio", { name: /^tidy/ }).check();
  await shows(dialog, "Your edits to tidy are not saved");
  await ui.press("Escape");
  await ui.click("Save and run…");
  await dialog.waitFor();
  expect(bench.read(HOME_FILE)).toContain("Tidy up well");
  await ui.press("Escape");

  await ui.click("Delete");
  await shows(page.getByRole("alertdialog"), "The schedule “Nightly” cannot start");
  await ui.press("Escape");
  await ui.append(3, " now");
  await ui.click("Rename…");
  await shows(dialog, "“Nightly” cannot start without a playbook named tidy. A rename changes no");
  await name.fill("neat");
  await ui.screenshot("rename-definition");
  await ui.press("Enter");
  await ui.tabsAre("neat, playbook, unsaved");
  await shows(pane, "Tidy up well now");
  await ui.save();
  await expect.poll(() => bench.read(HOME_FILE.replace("tidy", "neat"))).toContain("well now");
  expect(bench.read(HOME_FILE)).toBeNull();
});

test("an agent's edit names it and needs approval, and a broken playbook's deletion is undone", async () => {
  const path = ".sidebench/playbooks/own.yaml";
  const { bench, page, ui, pane, launch, statusIs } = await withAgent({
    [path]: TIDY,
    [HOME_FILE]: "steps: 3\n",
  });
  await ui.press("Alt+k");
  const own = page.getByRole("option", { name: /^own/ });
  await own.waitFor();
  const { turn } = await launch();
  turn.write(path, TIDY.replace("Tidy up", "Take over"));
  turn.end();
  await statusIs("finished");
  await ui.press("Alt+k");
  await shows(own, "needs approval");
  await own.click();
  await page.getByRole("radio", { name: "Versions" }).check();
  await shows(pane.getByRole("option").first(), "by robot");
  await ui.screenshot("needs-approval");
  await ui.click("Approve…");
  await ui.click("Trust");
  await ui.alert.waitFor({ state: "detached" });

  await page.getByRole("option", { name: /^tidy/ }).click();
  await shows(ui.alert, "broken");
  await ui.click("Delete");
  await expect.poll(() => bench.read(HOME_FILE)).toBeNull();
  await ui.click("Undo");
  await expect.poll(() => bench.read(HOME_FILE)).toBe("steps: 3\n");
});
