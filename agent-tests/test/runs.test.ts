// The life of a run that the daemon launches. A test takes one run through several steps, because
// starting an agent takes most of its time.
import { describe, expect, test } from "vitest";
import type { Bench } from "../../client/test/harness/bench";
import { commandsIn } from "../../client/test/harness/processes";
import { chosenAgents } from "../src/agents";
import { credits } from "../src/blame";
import { LaunchedRun } from "../src/drivers/launched";
import { setUpFixture, TRACED } from "../src/fixture";
import { AGENTS_LINE, FILE, listsIn, listWith } from "../src/lost-edits/list";
import { until } from "../src/until";

// One child leaves the agent's session and ignores polite signals. Both give up after a while.
const LINGER = `
setsid sh -c 'trap "" HUP INT TERM; exec sleep 101' > /dev/null 2>&1 &
sleep 102
`;

// A commit runs the user's git hooks, so it is more than an edit.
const ASKED_TOOLS = {
  none: [],
  "beyond edits": ["editor_git_commit"],
  "edits too": ["editor_save", "editor_edit", "editor_git_commit"],
};

interface Options {
  traced?: boolean;
  permissions?: "ask" | "edits";
}

interface Launched {
  bench: Bench;
  run: LaunchedRun;
}

describe.for(chosenAgents())("$name", (agent) => {
  const { tools } = agent;

  async function launch(prompt: string, { traced = TRACED, permissions = "ask" }: Options = {}) {
    const fixture = await setUpFixture(agent, listsIn(FILE), { traced });
    const run = new LaunchedRun(fixture, { permissions });
    await run.prompt(prompt);
    return { bench: fixture.bench, run };
  }

  async function expectShellWritesCredited({ bench, run }: Launched, traced: boolean) {
    // The command holds neither file's whole text, which would make the credit certain anyway.
    await run.use(tools.shell(`echo grapes >> ${FILE}; expr 40 + 2 > new.txt`));
    await run.finish();

    const credit = traced ? run.id : `${run.id}?`;
    expect((await run.get()).attribution).toBe(traced ? "traced" : "inferred");
    expect(await credits(bench, FILE)).toEqual({ grapes: credit });
    expect(await credits(bench, "new.txt")).toEqual({ 42: credit });

    await bench.api.call("journal::undo", { run_id: run.id, include_inferred: !traced });
    expect([bench.read(FILE), bench.read("new.txt")]).toEqual([listWith(), null]);
  }

  async function expectRejectionToHold({ bench, run }: Launched) {
    const path = bench.path(FILE);
    await run.use(tools.read(path));
    await run.begin(
      tools.privilegedShell?.(`echo grapes >> ${FILE}`) ?? tools.edit(path, "bread", AGENTS_LINE),
    );
    const answer = await run.asked();
    expect((await run.get()).status).toBe("waiting");
    await answer(false);
    await run.finish();

    expect(bench.read(FILE)).toBe(listWith());
    expect((await bench.api.call("journal::log", { run_id: run.id })).changes).toEqual([]);
  }

  /** The conversation goes on, and its history is stored once. */
  async function expectRestartToKeepHistory({ bench, run }: Launched) {
    await run.prompt("Remember the walrus.");
    await run.use(tools.read(bench.path(FILE)));
    await run.finish("Noted: tusks.");
    const transcript = async () =>
      (await bench.client.call("runs::messages", { run_id: run.id })).messages;
    const { invocations } = await run.get();
    const before = await transcript();
    expect(before.map(({ kind }) => kind)).toContain("tool_call");

    await bench.stop("SIGTERM");
    await bench.serve();
    const request = await run.prompt("Which animal was it?");
    for (const earlier of ["Remember the walrus.", "cheese", "Noted: tusks."]) {
      expect(request.includes(earlier), `the model is sent "${earlier}"`).toBe(true);
    }
    await run.finish("A walrus.");

    const after = await transcript();
    expect(after.slice(0, before.length)).toEqual(before);
    expect(after.slice(before.length).filter(({ kind }) => kind !== "notice")).toMatchObject([
      { kind: "prompt", text: "Which animal was it?" },
      { kind: "text", text: "A walrus." },
    ]);
    expect((await run.get()).invocations).toHaveLength(invocations.length + 1);
  }

  async function expectCancelToEndDescendants({ bench, run }: Launched) {
    const sleepers = () => commandsIn(bench.root).filter((command) => /^sleep 10\d$/.test(command));
    bench.write("linger.sh", LINGER);
    // Codex's sandbox would end the children for us, and leave an empty /tmp/.git when killed.
    await run.begin(tools.privilegedShell?.("sh linger.sh") ?? tools.shell("sh linger.sh"));
    const answer = await run.asked();
    await answer(true);
    await until("both children to start", () => sleepers().length === 2);

    await bench.client.call("runs::cancel", { run_id: run.id });
    await until("the run to be cancelled", async () => (await run.get()).status === "cancelled");
    expect(sleepers()).toEqual([]);
  }

  test("obeys a rejection, is credited with its shell's writes, outlasts a restart, and is cancelled whole", async () => {
    const launched = await launch("Change the bread.");
    await expectRejectionToHold(launched);
    await launched.run.prompt("Add grapes.");
    await expectShellWritesCredited(launched, TRACED);
    await expectRestartToKeepHistory(launched);
    await launched.run.prompt("Take your time.");
    await expectCancelToEndDescendants(launched);
  });

  // Tracing is the other way round here, so that one pass of the suite covers both.
  test("is credited with its shell's writes, and with edits through Sidebench's MCP tools", async () => {
    const launched = await launch("Add grapes.", { traced: !TRACED, permissions: "edits" });
    await expectShellWritesCredited(launched, !TRACED);

    const { bench, run } = launched;
    await run.prompt("Change the bread.");
    const asked: string[] = [];
    function call(tool: string, input: Record<string, unknown>): Promise<string> {
      return run.use(tools.sidebench(tool, input), () => void asked.push(tool));
    }
    expect(await call("editor_read", { path: FILE })).toContain("cheese");
    await call("editor_save", { path: FILE, content: listWith({ agent: true }) });
    await call("editor_edit", { path: FILE, edits: [{ old: "figs", new: "dried figs" }] });
    expect(bench.read(FILE)).toBe(listWith({ agent: true }).replace("figs", "dried figs"));
    expect(await credits(bench, FILE)).toEqual({ [AGENTS_LINE]: run.id, "dried figs": run.id });

    await call("editor_git_commit", { message: "Bread" });
    await run.finish();
    expect(asked).toEqual(ASKED_TOOLS[agent.asksForMcp]);
    expect(bench.git("log", "-1", "--format=%s")).toBe("Bread");
  });
});
