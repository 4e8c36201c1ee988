// Signing in, many browser tabs, a daemon that restarts, and browser storage that is full.
import { expect, test } from "vitest";
import { Bench } from "../../client/test/harness/bench";
import { DAEMON_DOWN, newProfile, shows, signInLink, start, Ui } from "./browser";

const FILES = { "a.txt": "one\ntwo\n" };

test("a link signs in once, and its code leaves the address", async () => {
  const bench = await Bench.start(FILES);
  const link = await signInLink(bench);
  const first = await new Ui(await (await newProfile(bench)).newPage()).visit(link);
  expect(first.page.url()).not.toContain("code");
  await new Ui(await first.page.context().newPage()).visit(link);

  const stranger = await (await newProfile(bench)).newPage();
  await stranger.goto(link);
  await shows(stranger.getByRole("main"), "sidebench open");
  await new Ui(stranger).visit(await signInLink(bench));
});

test("eight tabs share one stream, and carry on when the tab that holds it closes", async () => {
  const { bench, ui: first } = await start(FILES);
  await first.open("a.txt");
  const streams: string[] = [];
  first.page.context().on("request", (request) => {
    if (request.url().includes("/events")) streams.push(request.url());
  });
  const others: Ui[] = [];
  while (others.length < 7) others.push(await first.anotherTab());

  bench.write("a.txt", "second\n");
  for (const ui of [first, ...others]) await ui.textIs("second\n");
  expect(streams).toEqual([]);

  await first.page.close();
  bench.write("a.txt", "third\n");
  for (const ui of others) await ui.textIs("third\n");
  expect(streams).toEqual([expect.stringContaining("after=")]);

  await others[6].append(1, "!");
  await others[6].save();
  for (const ui of others) await ui.textIs("third!\n");
});

test("two browser tabs each keep their own unsaved text for one file", async () => {
  const { bench, ui: left } = await start(FILES);
  await left.open("a.txt");
  const right = await left.anotherTab();
  await left.append(1, " left");
  await right.append(2, " right");
  await left.page.reload();
  await left.textIs("one left\ntwo\n");
  await right.page.reload();
  await right.textIs("one\ntwo right\n");

  await left.save();
  await right.tabsAre("a.txt, unsaved, changed on disk");
  await right.save();
  await right.click("Keep both and save");
  await left.textIs("one left\ntwo right\n");
  expect(bench.read("a.txt")).toBe("one left\ntwo right\n");
});

test("the unsaved texts of two closed browser tabs are both offered to the next", async () => {
  const { bench, page, ui: left } = await start(FILES);
  await left.open("a.txt");
  const right = await left.anotherTab();
  const address = page.url();
  await left.append(1, " left");
  await page.goto("about:blank");
  await right.append(2, " right");
  await right.page.goto("about:blank");

  const next = await new Ui(await page.context().newPage()).visit(address);
  await next.tabsAre("a.txt, unsaved");
  await next.save();
  await next.click("Restore it");
  await next.tabsAre("a.txt, unsaved, changed on disk");
  await next.save();
  await next.click("Keep both and save");
  await expect.poll(() => bench.read("a.txt")).toBe("one left\ntwo right\n");
});

test("a daemon restart shows as reconnecting, and unsaved text then merges", async () => {
  const { bench, ui } = await start(FILES, { expected: DAEMON_DOWN });
  await ui.open("a.txt");
  await ui.append(1, " mine");
  await bench.stop();
  await ui.connectionIs("Reconnecting…");
  await ui.save();
  await shows(ui.alert, "This may not be saved");

  bench.write("a.txt", "one\ntwo\nthree\n");
  await bench.serve();
  await ui.connectionIs("Connected");
  await ui.tabsAre("a.txt, unsaved, changed on disk");
  await ui.save();
  await expect.poll(() => bench.read("a.txt")).toBe("one mine\ntwo\nthree\n");
});

test("full browser storage is reported, and leaving the page asks first", async () => {
  const { bench, page, ui } = await start(FILES);
  await ui.open("a.txt");
  await page.evaluate(() => {
    for (let size = 1 << 22, key = 0; size >= 1; key++) {
      try {
        localStorage.setItem(`filler${key}`, "x".repeat(size));
      } catch {
        size >>= 1;
      }
    }
  });
  await ui.append(1, " mine");
  await shows(ui.alert, "Browser storage has no room");

  const asked = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  await (await asked).dismiss();
  await ui.click("Save");
  await ui.tabsAre("a.txt");
  expect(bench.read("a.txt")).toBe("one mine\ntwo\n");
});

test("a bad setting shows in the status bar until it is mended", async () => {
  const { bench, page } = await start(FILES);
  const note = page.getByRole("button", { name: /Settings:/ });
  bench.write("../home/.sidebench/config.toml", "no_such_key = 1\n");
  await shows(note, "no_such_key");
  bench.write("../home/.sidebench/config.toml", "");
  await note.waitFor({ state: "detached" });
});

test("an idle page asks the daemon nothing", async () => {
  const { page, ui } = await start(FILES, { git: true });
  await page.clock.install();
  await ui.visit(page.url());
  await ui.open("a.txt");
  const requests: string[] = [];
  page.on("request", (request) => request.method() === "POST" && requests.push(request.url()));
  // Requests that loading set off die down. Any polling would fill every such half minute.
  const requestsInHalfAMinute = async () => {
    requests.length = 0;
    await page.clock.runFor(30_000);
    await page.evaluate(() => fetch("/health").then((response) => response.ok));
    return requests;
  };
  await expect.poll(requestsInHalfAMinute).toEqual([]);
});

test("a closed workspace says so, keeps unsaved text, and can be opened again", async () => {
  const { bench, ui } = await start(FILES);
  await ui.open("a.txt");
  await ui.append(1, " mine");
  await bench.api.call("editor::workspace::close", {});
  await ui.click("Open it again");
  await ui.alert.waitFor({ state: "detached" });
  await ui.save();
  await expect.poll(() => bench.read("a.txt")).toBe("one mine\ntwo\n");
});

test("a revoked sign-in says so, and a new link in another tab mends it", async () => {
  const { bench, page, ui } = await start(FILES);
  const { tokens } = await bench.client.call("tokens::list", {});
  await bench.client.call("tokens::revoke", {
    id: tokens.find(({ name }) => name === "page")?.id ?? "",
  });
  await shows(ui.alert, "no longer signed in");
  await new Ui(await page.context().newPage()).visit(await signInLink(bench));
  await ui.connectionIs("Connected");
});

test("the workspace switcher leads to another open folder", async () => {
  const { bench, page, ui } = await start(FILES);
  bench.write("../second/other.txt", "x\n");
  await bench.client.call("editor::workspace::open", { root: bench.path("../second") });
  await ui.palette("@second");
  await page.getByRole("treeitem", { name: "other.txt" }).waitFor();
  expect(await page.title()).toContain("second");
});
