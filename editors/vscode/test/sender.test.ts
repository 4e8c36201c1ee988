// The sender's order, queue and waits, and what it says in the output channel.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Answer } from "../src/companion/intake";
import type { Observation } from "../src/companion/observation";
import { CHECK_EVERY_MS, QUEUE_LIMIT, Sender } from "../src/companion/sender";
import { REPEAT_AFTER_MS, stateLogger } from "../src/companion/state-log";
import type { CompanionCredential } from "../src/connection/credential";

beforeEach(() => void vi.useFakeTimers({ now: 1000 }));
afterEach(() => void vi.useRealTimers());

const LATENCY_MS = 10;
const credential = { port: 19388, token: "token", appId: "com.example" };
const down: Answer = { kind: "daemon-down", port: 19388 };
const at = (name: string | number) => ({ workspaceRoot: "/w", filePath: `/w/${name}` });
const save = (name: string | number) => ({ ...at(name), event: "save" as const });
const pass = (ms = 100) => vi.advanceTimersByTimeAsync(ms);

function start(initial: CompanionCredential | null = credential) {
  const world = {
    credential: initial ?? undefined,
    /** What every request gets. Without it the daemon is healthy and stores all. */
    answer: undefined as Answer | undefined,
    requests: 0,
    posted: [] as Observation[],
    lines: [] as string[],
    state: "",
    onOverflow: vi.fn(),
  };
  const write = (line: string) => void world.lines.push(line);
  const log = stateLogger({ info: write, warn: write }, "code");
  const sender = new Sender({
    appName: "Example",
    credential: () => world.credential,
    async ask(_, observation) {
      world.requests++;
      if (observation) world.posted.push(observation);
      const answer = world.answer ?? { kind: observation ? "recording" : "connected" };
      await new Promise((resolve) => setTimeout(resolve, LATENCY_MS));
      return answer;
    },
    onState(state) {
      world.state = state.kind;
      log(state);
    },
    onOverflow: world.onOverflow,
  });
  sender.connect();
  return { world, sender, numbers: () => world.posted.map(({ seq }) => seq) };
}

test("activities go one at a time, in order, stamped when they happened", async () => {
  const { world, sender, numbers } = start();
  for (const activity of [at("a"), save("a"), at("b")]) sender.report(activity);
  await pass(LATENCY_MS);
  expect(numbers()).toEqual([1]);
  await pass();
  expect(numbers()).toEqual([1, 2, 3]);
  expect(world.posted[1]).toEqual({
    source: "editor",
    app: { bundleId: "com.example", name: "Example" },
    ...save("a"),
    editorSession: world.posted[0].editorSession,
    seq: 2,
    observedAtMs: 1000,
  });
});

test("the same active editor is sent once until the person has been away; every save is", async () => {
  const { world, sender } = start();
  for (const activity of [at("a"), at("a"), save("a"), save("a"), at("a"), at("b"), at("a")]) {
    sender.report(activity);
  }
  sender.forgetPlace();
  sender.report(at("a"));
  await pass();
  expect(world.posted).toMatchObject([at("a"), save("a"), save("a"), at("b"), at("a"), at("a")]);
});

test("without a token nothing is sent, then or later", async () => {
  const { world, sender } = start(null);
  sender.report(save("a"));
  await pass(10 * CHECK_EVERY_MS);
  expect(world).toMatchObject({ requests: 0, state: "no-token" });
  world.credential = credential;
  sender.connect();
  await pass();
  expect(world).toMatchObject({ posted: [], state: "connected" });
});

test("after a 429 nothing goes until its wait is over, and nothing is lost", async () => {
  const { world, sender, numbers } = start();
  await pass();
  world.answer = { kind: "throttled", waitMs: 30_000 };
  sender.report(save("a"));
  await pass(LATENCY_MS);
  world.answer = undefined;
  sender.report(save("b"));
  await pass(29_999);
  expect(numbers()).toEqual([1]);
  await pass();
  expect(numbers()).toEqual([1, 1, 2]);
});

test("while the daemon is down the newest activities wait, and it is said once", async () => {
  const { world, sender, numbers } = start();
  sender.report(at("recorded"));
  await pass();
  world.posted.length = 0;
  world.answer = down;
  await pass(CHECK_EVERY_MS + 100);
  expect(world.state).toBe("daemon-down");
  for (let index = 0; index < QUEUE_LIMIT + 5; index++) sender.report(save(index));
  await pass(3 * CHECK_EVERY_MS);
  expect(numbers()).toEqual([7, 7, 7]);
  expect(world.onOverflow).toHaveBeenCalledOnce();
  expect(world.lines.filter((line) => line.includes("does not answer"))).toHaveLength(1);

  world.answer = undefined;
  await pass(2 * CHECK_EVERY_MS);
  expect(numbers().slice(3)).toEqual(Array.from({ length: QUEUE_LIMIT }, (_, index) => index + 7));
  expect(world.state).toBe("recording");
});

test.each([
  ["paused", { kind: "not-capturing", reason: "capture-paused" }],
  ["not known", down],
] as const)("nothing waits for the daemon if capture was %s", async (_, before) => {
  const { world, sender } = start();
  for (const answer of [before, down, down]) {
    world.answer = answer;
    sender.report(save("private"));
    await pass();
  }
  world.answer = undefined;
  world.posted.length = 0;
  await pass(2 * CHECK_EVERY_MS);
  sender.report(save("new"));
  await pass();
  expect(world.posted.map(({ filePath }) => filePath)).toEqual(["/w/new"]);
});

test("an overflow while one is on its way does not cost another", async () => {
  const { sender, numbers } = start();
  await pass();
  for (let index = 0; index <= QUEUE_LIMIT; index++) sender.report(save(index));
  await pass(CHECK_EVERY_MS);
  expect(numbers()).toHaveLength(QUEUE_LIMIT + 1);
});

test("a 401 stops the reports and says how to connect again", async () => {
  const { world, sender, numbers } = start();
  await pass();
  world.answer = { kind: "unpaired" };
  sender.report(save("a"));
  sender.report(save("b"));
  await pass();
  sender.report(save("c"));
  await pass(3 * CHECK_EVERY_MS);
  expect(numbers()).toEqual([1]);
  expect(world.lines.at(-1)).toMatch(/no longer paired.*`sidebench companion connect code`/);

  Object.assign(world, { answer: undefined, credential: { ...credential, token: "new" } });
  sender.connect();
  sender.report(save("d"));
  await pass();
  expect(world.posted.slice(1)).toMatchObject([save("d")]);
});

test("a 401 for a token that was replaced meanwhile is tried again with the new one", async () => {
  const { world, sender, numbers } = start();
  await pass();
  world.answer = { kind: "unpaired" };
  sender.report(save("a"));
  Object.assign(world, { answer: undefined, credential: { ...credential, token: "new" } });
  sender.connect();
  await pass();
  expect(numbers()).toEqual([1, 1]);
  expect(world.lines.join()).not.toContain("no longer paired");
});

test("a 202's reason is said once, is not retried, and outlasts a healthy daemon", async () => {
  const { world, sender, numbers } = start();
  await pass();
  world.answer = { kind: "not-capturing", reason: "capture-paused" };
  for (const name of ["a", "b", "c"]) sender.report(save(name));
  await pass();
  world.answer = undefined;
  await pass(3 * CHECK_EVERY_MS);
  expect(numbers()).toEqual([1, 2, 3]);
  expect(world.state).toBe("not-capturing");
  expect(world.lines.slice(1)).toEqual([
    expect.stringMatching(/capture-paused. Recording is paused/),
  ]);
});

test("hopping between a protected file and another does not flood the output", async () => {
  const { world, sender } = start();
  async function hop() {
    for (const answer of [{ kind: "dropped", appId: "com.example" } as const, undefined]) {
      await pass();
      world.answer = answer;
      sender.report(save("a"));
    }
  }
  for (let round = 0; round < 20; round++) await hop();
  const pointer = expect.stringContaining("sidebench companion status");
  expect(world.lines.slice(1)).toEqual([pointer, expect.stringContaining("Recording")]);
  await pass(REPEAT_AFTER_MS);
  await hop();
  expect(world.lines.slice(3)).toEqual([pointer]);
});

test("a disposed sender asks no more", async () => {
  const { world, sender } = start();
  sender.report(save("a"));
  sender.dispose();
  await pass(3 * CHECK_EVERY_MS);
  expect(world.requests).toBe(1);
});
