// The life of a run that the daemon launches.
import { describe, expect, test } from "vitest";
import { commandsIn } from "../../client/test/harness/processes";
import { chosenAgents } from "../src/agents";
import { credits } from "../src/blame";
import { LaunchedRun } from "../src/drivers/launched";
import { setUpFixture } from "../src/fixture";
import { AGENTS_LINE, FILE, FILES, listWith } from "../src/lost-edits/situations";
import { until } from "../src/until";

// One child leaves the agent's session and ignores polite signals. Both give up after a while.
const LINGER = `
setsid sh -c 'trap "" HUP INT TERM; exec sleep 101' > /dev/null 2>&1 &
sleep 102
`;

describe.for(chosenAgents())("$name", (agent) => {
  const { tools } = agent;

  async function launch(prompt: string, traced?: boolean) {
    const fixture = await setUpFixture(agent, FILES, { traced });
    const run = new LaunchedRun(fixture);
    await run.prompt(prompt);
    return { ...fixture, run };
  }

  test.for([
    { traced: true, attribution: "traced", mark: "" },
    { traced: false, attribution: "inferred", mark: "?" },
  ])("is credited with what its shell command writes, $attribution", async (mode) => {
    const { bench, run } = await launch("Add grapes.", mode.traced);
    await run.use(tools.shell(`echo grapes >> ${FILE}; echo new > new.txt`));
    await run.finish();

    expect((await run.get()).attribution).toBe(mode.attribution);
    expect(await credits(bench, FILE)).toEqual({ grapes: run.id + mode.mark });
    expect(await credits(bench, "new.txt")).toEqual({ new: run.id + mode.mark });

    await bench.api.call("journal::undo", { run_id: run.id, include_inferred: !mode.traced });
    expect([bench.read(FILE), bench.read("new.txt")]).toEqual([listWith(), null]);
  });

  test("is credited with an edit through Sidebench's MCP tools", async () => {
    const { bench, run } = await launch("Change the bread.");
    expect(await run.use(tools.sidebench("editor_read", { path: FILE }))).toContain("cheese");
    await run.use(
      tools.sidebench("editor_save", { path: FILE, content: listWith({ agent: true }) }),
    );
    await run.finish();

    expect(bench.read(FILE)).toBe(listWith({ agent: true }));
    expect(await credits(bench, FILE)).toEqual({ [AGENTS_LINE]: run.id });
  });

  test("writes nothing when the person rejects its request", async () => {
    const { bench, run } = await launch("Change the bread.");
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
  });

  test("leaves no descendant of its shell command when cancelled", async () => {
    const { bench, run } = await launch("Take your time.");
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
  });

  test("goes on with the conversation after a restart, and its history is stored once", async () => {
    const { bench, run } = await launch("Remember the walrus.");
    await run.use(tools.read(bench.path(FILE)));
    await run.finish("Noted: tusks.");
    const transcript = async () =>
      (await bench.client.call("runs::messages", { run_id: run.id })).messages;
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
    expect((await run.get()).invocations).toHaveLength(2);
  });
});
