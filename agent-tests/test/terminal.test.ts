// An agent that the user starts in a terminal, which reports through hooks and `sidebench mcp`.
import { describe, expect, test } from "vitest";
import { chosenAgents } from "../src/agents";
import { credits } from "../src/blame";
import { TerminalAgent } from "../src/drivers/terminal";
import { setUpFixture } from "../src/fixture";
import {
  AGENTS_LINE,
  FILE,
  FILES,
  listWith,
  PERSONS_LINE,
  personSaves,
} from "../src/lost-edits/situations";

describe.for(chosenAgents())("$name in a terminal", (agent) => {
  const { tools } = agent;

  async function connect() {
    const fixture = await setUpFixture(agent, FILES);
    const terminal = TerminalAgent.connect(fixture);
    async function onlyRun() {
      const runs = await terminal.runs();
      expect(runs).toMatchObject([{ kind: "connected", agent: agent.name }]);
      return runs[0]!;
    }
    return { ...fixture, terminal, onlyRun, path: fixture.bench.path(FILE) };
  }

  test("is one run with an invocation for each prompt, and its edit is credited", async () => {
    const { bench, terminal, onlyRun, path } = await connect();
    const followUps = agent.terminal.dialogue ? ["Thank you."] : [];
    await terminal.prompt("Change the bread.");
    await terminal.use(tools.read(path));
    await personSaves(bench);
    expect(await terminal.use(tools.edit(path, "bread", AGENTS_LINE))).toMatch(agent.wrote);
    await terminal.finish();
    for (const prompt of followUps) {
      await terminal.prompt(prompt);
      await terminal.finish();
    }

    const run = await onlyRun();
    // `opencode run` puts quotes around its prompt.
    expect(run.invocations).toMatchObject(
      ["Change the bread.", ...followUps].map((prompt) => ({
        prompt: expect.stringContaining(prompt),
        status: "completed",
      })),
    );
    expect(bench.read(FILE)).toBe(listWith({ agent: true, person: true }));
    expect(await credits(bench, FILE)).toEqual({
      [AGENTS_LINE]: run.id,
      [PERSONS_LINE]: "outside",
    });
  });

  test("is denied a stale write, and the model is told what changed", async () => {
    const { bench, terminal, onlyRun, path } = await connect();
    await terminal.prompt("Change the bread.");
    await terminal.use(tools.read(path));
    await personSaves(bench);
    // Claude's own guard comes before any hook. An edit disarms it, yet shows the model nothing.
    if (agent.overwrites === "unchanged") {
      expect(await terminal.use(tools.edit(path, "bread", "rye"))).toMatch(agent.wrote);
    }

    const before = bench.read(FILE);
    const denial = await terminal.use(tools.write(path, listWith({ agent: true })));
    expect(bench.read(FILE)).toBe(before);
    expect(denial).toContain(PERSONS_LINE);

    // The denial is no dead end.
    await terminal.use(tools.read(path));
    const both = listWith({ agent: true, person: true });
    await terminal.use(
      agent.overwrites === "none"
        ? tools.edit(path, "bread", AGENTS_LINE)
        : tools.write(path, both),
    );
    await terminal.finish();
    expect(bench.read(FILE)).toBe(both);
    expect(await credits(bench, FILE)).toEqual({
      [AGENTS_LINE]: (await onlyRun()).id,
      [PERSONS_LINE]: "outside",
    });
  });

  test("is the same run in its hooks, its MCP server and `sidebench exec`", async () => {
    const { bench, terminal, onlyRun, path } = await connect();
    await terminal.prompt("Write in three ways.");
    await terminal.use(tools.read(path));
    await terminal.use(tools.edit(path, "bread", AGENTS_LINE));
    await terminal.use(tools.sidebench("editor_save", { path: "mcp.txt", content: "by MCP\n" }));
    await terminal.use(tools.shell("sidebench exec -- sh -c 'echo by exec > exec.txt'"));
    await terminal.finish();

    const { id } = await onlyRun();
    expect(await credits(bench, FILE)).toEqual({ [AGENTS_LINE]: id });
    expect(await credits(bench, "mcp.txt")).toEqual({ "by MCP": id });
    expect(await credits(bench, "exec.txt")).toEqual({ "by exec": expect.stringContaining(id) });
  });
});
