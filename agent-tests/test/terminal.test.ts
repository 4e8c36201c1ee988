// An agent that the user starts in a terminal, which reports through hooks and `sidebench mcp`. One
// process goes through every step, each with its own file, because starting it takes longest.
import { expect, test } from "vitest";
import { chosenAgents } from "../src/agents";
import { credits } from "../src/blame";
import { connect, runsIn } from "../src/connected";
import { TerminalAgent } from "../src/drivers/terminal";
import { setUpFixture, type AgentFixture } from "../src/fixture";
import { AGENTS_LINE, listsIn, listWith, PERSONS_LINE, personSaves } from "../src/lost-edits/list";

const EDITED = "edited.txt";
const DENIED = "denied.txt";
const MARKED_UP = "marked-up.txt";
const BOTH = listWith({ agent: true, person: true });

interface Session extends AgentFixture {
  terminal: TerminalAgent;
}

async function editBesideTheUser({ agent, bench, terminal }: Session): Promise<void> {
  const path = bench.path(EDITED);
  await terminal.use(agent.tools.read(path));
  await personSaves(bench, EDITED);
  expect(await terminal.use(agent.tools.edit(path, "bread", AGENTS_LINE))).toMatch(agent.wrote);
}

async function recoverFromADenial({ agent, bench, terminal }: Session): Promise<void> {
  const { tools } = agent;
  const path = bench.path(DENIED);
  await terminal.use(tools.read(path));
  await personSaves(bench, DENIED);
  // Claude's own guard comes before any hook. An edit disarms it, yet shows the model nothing.
  if (agent.overwrites === "unchanged") {
    expect(await terminal.use(tools.edit(path, "bread", "rye"))).toMatch(agent.wrote);
  }

  const before = bench.read(DENIED);
  const denial = await terminal.use(tools.write(path, listWith({ agent: true })));
  expect(bench.read(DENIED)).toBe(before);
  expect(denial).toContain(PERSONS_LINE);

  await terminal.use(tools.read(path));
  await terminal.use(
    agent.overwrites === "none" ? tools.edit(path, "bread", AGENTS_LINE) : tools.write(path, BOTH),
  );
}

/** A model that is shown an escaped line would write it back that way. */
async function hearOfMarkup({ agent, bench, terminal }: Session): Promise<void> {
  const line = "<b>eggs</b>";
  await terminal.use(agent.tools.read(bench.path(MARKED_UP)));
  await personSaves(bench, MARKED_UP);
  bench.write(MARKED_UP, listWith().replace("eggs", line));
  const typed = listWith({ agent: true });
  await terminal.use(agent.tools.shell(`cat > ${MARKED_UP} <<'EOF'\n${typed}EOF`));
  expect(bench.read(MARKED_UP)).toBe(typed.replace("eggs", line));

  const request = JSON.stringify(JSON.parse((await terminal.nextRequest()).body));
  const news = agent.escapesContext
    ? /marked-up\.txt was changed by [^.]+\. Read it again/
    : /<b>eggs<\/b>/;
  expect(news.test(request), `the model is told ${news}`).toBe(true);
  expect(request.includes("&lt;b&gt;"), "the model is shown an escaped line").toBe(false);
}

async function useSidebench({ agent: { tools }, terminal }: Session): Promise<void> {
  await terminal.use(tools.sidebench("editor_save", { path: "mcp.txt", content: "by MCP\n" }));
  await terminal.use(tools.shell("sidebench exec -- sh -c 'echo by exec > exec.txt'"));
  const request = JSON.stringify({ path: "call.txt", content: "by call" });
  await terminal.use(tools.shell(`sidebench call editor::create '${request}'`));
  // Only the user may make tokens.
  expect(await terminal.use(tools.shell("sidebench token create spare"))).toContain("admin");
}

test.for(chosenAgents())(
  "$name in a terminal is one run in its hooks, MCP server and commands, and is told what changed",
  async (agent) => {
    const fixture = await setUpFixture(agent, listsIn(EDITED, DENIED, MARKED_UP));
    const { bench } = fixture;
    connect(fixture);
    const terminal = new TerminalAgent(fixture);
    const session = { ...fixture, terminal };

    await terminal.prompt("Change the bread.");
    await editBesideTheUser(session);
    await recoverFromADenial(session);
    await hearOfMarkup(session);
    await useSidebench(session);
    await terminal.finish();
    const followUps = agent.terminal.dialogue ? ["Thank you."] : [];
    for (const prompt of followUps) {
      await terminal.prompt(prompt);
      await terminal.finish();
    }

    const runs = await runsIn(bench);
    // `opencode run` puts quotes around its prompt.
    const invocations = ["Change the bread.", ...followUps].map((prompt) => ({
      prompt: expect.stringContaining(prompt),
      status: "completed",
    }));
    expect(runs).toMatchObject([{ kind: "connected", agent: agent.name, invocations }]);
    const { id } = runs[0]!;
    for (const file of [EDITED, DENIED]) {
      expect(bench.read(file)).toBe(BOTH);
      expect(await credits(bench, file)).toEqual({ [AGENTS_LINE]: id, [PERSONS_LINE]: "outside" });
    }
    expect(await credits(bench, "mcp.txt")).toEqual({ "by MCP": id });
    expect(await credits(bench, "exec.txt")).toEqual({ "by exec": expect.stringContaining(id) });
    expect(await credits(bench, "call.txt")).toEqual({ "by call": id });
    expect(JSON.stringify(await bench.client.call("tokens::list", {}))).not.toContain("spare");
  },
);
