// A run on another machine, from its launch to its undo.
import * as fs from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { startSshd } from "../../client/test/harness/sshd";
import { chosenAgents } from "../src/agents";
import { credits } from "../src/blame";
import { LaunchedRun } from "../src/drivers/launched";
import { setUpFixture, writeAgentHome } from "../src/fixture";
import { until } from "../src/until";

// Gemini's own tools refuse a path with double quotes, so only the file for MCP has them.
const FOLDER = "the corner shop's books";
const LIST = "today's 'fresh' list.txt";
const NOTE = `notes/what's "left".txt`;
const COMMITTED = "apples\nbread\ncheese\ndates\neggs\n";
const UNCOMMITTED = `${COMMITTED}figs\n`;

// It leaves the agent's session and ignores polite signals, and gives up after a while.
const LINGER = `setsid sh -c 'trap "" HUP INT TERM; exec sleep 101' > /dev/null 2>&1 & sleep 102`;

// The pipe is the same for every agent, so one is enough.
test.for(chosenAgents().slice(0, 1))(
  "$name works over SSH, outlasts a cut connection, and is reviewed, applied and undone",
  async (agent) => {
    const { tools } = agent;
    const files = { [LIST]: COMMITTED, "linger.sh": LINGER };
    const fixture = await setUpFixture(agent, files, { folder: FOLDER });
    const { bench, model } = fixture;
    const { api, client } = bench;
    const setup = agent.offline(model.url);
    const box = await startSshd(bench);
    writeAgentHome(box.home, setup);
    box.declare("box", {
      path: process.env.PATH?.split(delimiter) ?? [],
      env: Object.keys(setup.env),
    });
    bench.write(LIST, UNCOMMITTED);

    const run = new LaunchedRun(fixture);
    const prompt = "Remember the walrus, and change the bread.";
    await run.launch({ agent: agent.name, prompt, permissions: "ask", executor: "box" });
    const run_id = run.id;
    const far = (path: string) => join(box.folderOf(run_id), path);
    const reported = async () => {
      const { files } = await api.call("journal::diff", { run_id, texts: true });
      return Object.fromEntries(files.map(({ path, texts }) => [path, texts?.after]));
    };

    // It starts from the uncommitted text, and sees neither the workspace nor the worktree.
    expect(await run.use(tools.read(far(LIST)))).toContain("figs");
    const search = `echo copies: $(find ${bench.scratch} -name linger.sh | wc -l)`;
    expect(await run.use(tools.shell(search))).toMatch(/copies: 1\b/);

    await run.use(tools.edit(far(LIST), "bread", "rye bread"));
    const edited = UNCOMMITTED.replace("bread", "rye bread");
    expect(await run.use(tools.sidebench("editor_read", { path: LIST }))).toContain("rye bread");
    await run.use(tools.sidebench("editor_save", { path: NOTE, content: "No milk.\n" }));
    expect(fs.readFileSync(far(NOTE), "utf8")).toBe("No milk.\n");
    const beforeTheCut = { [LIST]: edited, [NOTE]: "No milk.\n" };
    expect(await reported()).toEqual(beforeTheCut);
    expect([bench.read(LIST), bench.read(NOTE)]).toEqual([UNCOMMITTED, null]);

    await run.begin(tools.privilegedShell?.("sh linger.sh") ?? tools.shell("sh linger.sh"));
    const answer = await run.asked();
    await answer(true);
    const sleepers = () => box.processes().filter((command) => /^sleep 10\d$/.test(command));
    await until("both children to start", () => sleepers().length === 2);
    box.cut();
    const { reason } = await until("the run to fail", async () => {
      const now = await run.get();
      return now.status === "failed" && now;
    });
    expect(reason).toMatchObject({
      code: "connection_lost",
      message: expect.stringContaining("box"),
    });
    await until("the far side's processes to end", () => box.processes().length === 0);
    expect(await reported()).toEqual(beforeTheCut);

    box.restore();
    expect(await run.prompt("Now the dates.")).toContain("Remember the walrus");
    await run.use(tools.read(far(LIST)));
    await run.use(tools.edit(far(LIST), "dates", "dried dates"));
    await run.finish();
    const finished = edited.replace("dates", "dried dates");
    expect(await reported()).toEqual({ ...beforeTheCut, [LIST]: finished });

    await api.call("editor::edit", { path: LIST, edits: [{ old: "figs", new: "my figs" }] });
    expect(await client.call("runs::apply", { run_id })).toMatchObject({ applied: true });
    expect(bench.read(LIST)).toBe(finished.replace("figs", "my figs"));
    expect(await credits(bench, LIST)).toEqual({
      "rye bread": run_id,
      "dried dates": run_id,
      "my figs": "person",
    });
    expect(await credits(bench, NOTE)).toEqual({ "No milk.": run_id });

    expect(await api.call("journal::undo", { run_id })).toMatchObject({ complete: true });
    expect([bench.read(LIST), bench.read(NOTE)]).toEqual([`${COMMITTED}my figs\n`, null]);
  },
);
