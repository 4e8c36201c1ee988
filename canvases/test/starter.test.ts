// The starter, as `sidebench canvas new` writes it, and the server that it shares with the board.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { Bench, daemonBinary } from "../../client/test/harness/bench";
import { installCanvas, openCanvas, waitingPrompts } from "../../client/test/harness/canvases";
import { logOf } from "./probe";
import { post, statusOf, watch } from "./site";

test("the starter goes from an action to the page, from a click to a prompt, and closes", async () => {
  const bench = await Bench.start();
  const poll = await openCanvas(bench, installCanvas(bench, "starter", "lunch"));
  expect(poll.title).toBe("lunch");
  expect(await logOf(bench, "lunch", "log")).toMatchObject([
    { message: `Opened ${poll.instance_id}.` },
  ]);
  const page = await watch(poll.url);

  const asked = { question: "Soup or salad?", options: ["Soup", "Salad"] };
  await poll.invoke("ask", asked);
  await expect.poll(() => page.state).toEqual(asked);
  for (const input of [{ ...asked, options: ["Soup", "Soup"] }, undefined]) {
    await expect(poll.invoke("ask", input)).rejects.toMatchObject({ code: "no_choice" });
  }

  expect((await post(poll.url, "choose", "Cake")).status).toBe(400);
  expect((await post(poll.url, "choose", "Soup")).status).toBe(200);
  expect(await waitingPrompts(bench)).toMatchObject([
    { canvas: { prompt: "Soup or salad?\nI chose: Soup" } },
  ]);

  expect(await poll.close()).toEqual({ closed: true, warning: null });
  await expect.poll(() => page.hasEnded).toBe(true);
});

test.for([
  { flags: [], action: "ask", command: "choose" },
  { flags: ["--board"], action: "list_cards", command: "add" },
])(
  "canvas new $flags writes a canvas that serves only its page, to whoever has its URL",
  async (it) => {
    const bench = await Bench.start();
    execFileSync(daemonBinary(), ["canvas", "new", "mine", ...it.flags], {
      cwd: bench.root,
      env: bench.env,
      stdio: "pipe",
    });
    await bench.api.call("trust::grant", {});
    const { url, actions } = await openCanvas(bench, "mine");
    const other = await openCanvas(bench, "mine");
    expect(actions[0]?.name).toBe(it.action);
    const { hostname, pathname, port } = new URL(url);
    expect(hostname).toBe("127.0.0.1");

    const statuses = (...paths: string[]) => Promise.all(paths.map((path) => statusOf(url, path)));
    const under = (...names: string[]) => names.map((name) => pathname + name);
    expect(await statuses(...under("", "page.mjs", "page.css?v=1"))).toEqual([200, 200, 200]);
    expect(await statuses("/", "/events", new URL(other.url).pathname)).toEqual([403, 403, 403]);
    expect(await statusOf(url, pathname, `elsewhere.invalid:${port}`)).toBe(403);
    expect(await statuses(...under("extension.mjs", "../mine/page.mjs", it.command))).toEqual([
      404, 404, 404,
    ]);

    expect((await post(url, `/${it.command}`)).status).toBe(403);
    expect((await post(url, "constructor")).status).toBe(404);
    expect((await post(url, it.command, "x".repeat(1 << 20))).status).toBe(413);
    expect((await fetch(url + it.command, { method: "POST", body: "{" })).status).toBe(400);
    expect(await waitingPrompts(bench)).toEqual([]);
  },
);
