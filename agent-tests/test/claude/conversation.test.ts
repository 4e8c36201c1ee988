// Claude's own commands, and the work that it leaves running after a turn.
import { expect, test } from "vitest";
import { claude } from "../../src/agents/claude";
import { credits } from "../../src/blame";
import { LaunchedRun } from "../../src/drivers/launched";
import { setUpFixture, TRACED } from "../../src/fixture";
import { until } from "../../src/until";

const COMMAND = { ".claude/commands/greet.md": "Say hello to $ARGUMENTS, warmly.\n" };
const WAITING = "until test -e go; do sleep 0.1; done; expr 40 + 2 > late.txt";

test("Claude expands a slash command, and goes on when its background command is done", async () => {
  const fixture = await setUpFixture(claude, COMMAND);
  const { bench } = fixture;
  const run = new LaunchedRun(fixture, { permissions: "all" });
  expect(await run.prompt("/greet the walrus")).toContain("Say hello to the walrus, warmly.");
  const { abilities } = await bench.api.call("runs::abilities", { run_id: run.id });
  expect(abilities?.commands.map(({ name }) => name)).toContain("greet");

  const input = { command: WAITING, description: "Wait for go", run_in_background: true };
  await run.use({ name: "Bash", input });
  await run.finish();
  expect((await run.get()).background).toEqual(["Wait for go"]);

  bench.write("go", "");
  await until("Claude to go on", async () => (await run.get()).status === "running");
  await run.use(claude.tools.write(bench.path("report.txt"), "It is done.\n"));
  await run.finish("Reported.");
  const { invocations, background } = await run.get();
  expect(invocations).toMatchObject([{}, { background: true, status: "completed" }]);
  expect(background).toEqual([]);
  expect(await credits(bench, "report.txt")).toEqual({ "It is done.": run.id });
  if (TRACED) expect(await credits(bench, "late.txt")).toEqual({ 42: run.id });
});
