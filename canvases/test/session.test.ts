// What the real SDK asks of its parent, apart from prompts.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openCanvas } from "../../client/test/harness/canvases";
import { logOf, startProbe } from "./probe";

interface Joined {
  sessionId: string;
  workspacePath: string;
  env: Record<string, string>;
}

test("it connects, and joins a session whose folder is writable and the same at each start", async () => {
  const { bench, probe } = await startProbe();
  expect(await probe.invoke("connected")).toMatchObject({
    result: { ok: true, protocolVersion: 3, version: expect.stringMatching(/^\d+\.\d+\.\d+/) },
  });

  const joined = (await probe.invoke("session")) as Joined;
  const { sessionId, workspacePath } = joined;
  expect(joined).toMatchObject({ capabilities: { ui: { canvases: true } }, cwd: bench.root });
  expect(joined.env).toEqual({
    PATH: bench.env.PATH,
    HOME: bench.env.HOME,
    LANG: bench.env.LANG,
    SESSION_ID: sessionId,
    EXTENSION_DIR: join(bench.home, "extensions/probe"),
  });
  expect(workspacePath).toContain(bench.home);
  expect(readFileSync(join(workspacePath, "state.txt"), "utf8")).toBe("kept");

  await bench.stop();
  await bench.serve();
  const again = await openCanvas(bench, "probe");
  expect(await again.invoke("session")).toMatchObject({ sessionId, workspacePath });
});

test("session.log takes any level, also while a request is being handled", async () => {
  const { bench, probe } = await startProbe();
  const entries = [
    { message: "Étape 1 ✓", level: "warning" },
    { message: "Of no known level", level: "debug" },
    { message: "Broken", level: "error" },
  ];
  for (const entry of [{ message: "Loading…", ephemeral: true }, ...entries]) {
    expect(await probe.invoke("log", entry)).toEqual({ eventId: expect.stringMatching(/./) });
  }

  expect(await logOf(bench, "probe", "log")).toMatchObject([
    { message: "Opening.", level: "info" },
    ...entries,
  ]);
});

test("the snapshot and the metrics are answered, and any other call is -32601, reported once", async () => {
  const { bench, probe } = await startProbe();
  expect(await probe.invoke("snapshot")).toMatchObject({ workingDirectory: bench.root });
  expect(await probe.invoke("metrics")).toMatchObject({
    totalNanoAiu: 0,
    totalPremiumRequestCost: 0,
  });

  const method = expect.stringContaining("session.model.getCurrent");
  expect(await probe.invoke("current_model")).toEqual({ code: -32601, failed: method });
  expect(await probe.invoke("current_model")).toEqual({ code: -32601, failed: method });
  const warnings = (await logOf(bench, "probe", "host")).filter(({ level }) => level === "warning");
  expect(warnings).toMatchObject([{ message: method }]);
});

test("what it prints is skipped and kept, with one hint to use session.log", async () => {
  const { bench, probe } = await startProbe();
  expect([await probe.invoke("print"), await probe.invoke("print")]).toEqual([
    "printed",
    "printed",
  ]);

  const messages = async (source: string) =>
    (await logOf(bench, "probe", source)).map(({ message }) => message);
  const printed = ["a whole line", "half a line"];
  expect(await messages("stray")).toEqual([...printed, ...printed]);
  expect((await messages("host")).filter((text) => text.includes("session.log"))).toHaveLength(1);
  await expect.poll(() => messages("stderr")).toEqual(["a complaint", "a complaint"]);
});
