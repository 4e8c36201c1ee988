// Two conversations in one workspace, for each way of running an agent.
import type { Agent } from "../agents/agent";
import { connect } from "../connected";
import { AcpClient } from "../drivers/acp-client";
import { AcpSession } from "../drivers/acp-session";
import { LaunchedRun } from "../drivers/launched";
import { Panel, type PanelOptions } from "../drivers/panel";
import { PanelConversation } from "../drivers/panel-conversation";
import { TerminalAgent } from "../drivers/terminal";
import { setUpFixture, type AgentFixture } from "../fixture";
import { FILE, listsIn } from "./list";
import type { Situation } from "./situations";

function filesFor(situations: Situation[]): Record<string, string> {
  return listsIn(FILE, ...situations.map(({ file }) => file));
}

async function twoSessions(fixture: AgentFixture, env?: Record<string, string>) {
  const client = await AcpClient.start(fixture, env);
  const writer = new AcpSession(fixture, client);
  return { ...fixture, writer, neighbour: new AcpSession(fixture, client) };
}

export async function withoutSidebench(agent: Agent, situations: Situation[]) {
  return twoSessions(await setUpFixture(agent, filesFor(situations), { daemon: false }));
}

/** The writer asks for everything, and the neighbour is allowed everything. */
export async function launched(agent: Agent, situations: Situation[]) {
  const fixture = await setUpFixture(agent, filesFor(situations));
  const neighbour = new LaunchedRun(fixture, { permissions: "all" });
  return { ...fixture, writer: new LaunchedRun(fixture), neighbour };
}

export async function inTwoTerminals(agent: Agent, situations: Situation[]) {
  const { headless } = agent.terminal;
  const terminal = headless ? { command: headless } : agent.terminal;
  const fixture = await setUpFixture({ ...agent, terminal }, filesFor(situations));
  connect(fixture);
  return { ...fixture, writer: new TerminalAgent(fixture), neighbour: new TerminalAgent(fixture) };
}

/** Both conversations report through the hooks of the same process. */
export async function inOneProcess(agent: Agent, situations: Situation[]) {
  const { sharedProcess } = agent;
  if ("impossible" in sharedProcess) throw new Error(sharedProcess.impossible);
  const fixture = await setUpFixture(agent, filesFor(situations));
  connect(fixture);
  return twoSessions(fixture, sharedProcess.env);
}

interface Panels extends PanelOptions {
  /** Both conversations are in one process, where a tracer cannot tell them apart. */
  isShared?: boolean;
  /** The agent also reports through hooks. */
  isConnected?: boolean;
}

/** An editor starts the agent, behind `sidebench acp`. */
export async function inPanels(agent: Agent, situations: Situation[], options: Panels = {}) {
  const fixture = await setUpFixture(agent, filesFor(situations));
  if (options.isConnected) connect(fixture);
  // Two opencodes that start at once in a new home may fail.
  const first = await Panel.start(fixture, options);
  const second = options.isShared ? first : await Panel.start(fixture, options);
  const writer = new PanelConversation(fixture, first);
  return { ...fixture, writer, neighbour: new PanelConversation(fixture, second) };
}
