// The built-in playbook that tests, has an agent fix, and tests again.
import { describe, expect, test } from "vitest";
import { chosenAgents } from "../src/agents";
import { credits } from "../src/blame";
import { LaunchedRun } from "../src/drivers/launched";
import { setUpFixture } from "../src/fixture";

const FILES = {
  "sum.sh": "echo $(($1 - $2))\n",
  "check.sh": 'got=$(sh sum.sh 2 3)\n[ "$got" = 5 ] || { echo "2 + 3 gave $got"; exit 1; }\n',
};

describe.for(chosenAgents())("$name", (agent) => {
  test("takes fix-failing-tests through one failure to success", async () => {
    const fixture = await setUpFixture(agent, FILES);
    const { bench } = fixture;
    const run = new LaunchedRun(fixture);
    const args = { agent: agent.name, command: "sh check.sh" };
    await run.launch({ playbook: "fix-failing-tests", args });

    expect((await run.nextRequest()).body).toContain("2 + 3 gave -1");
    await run.use(agent.tools.read(bench.path("sum.sh")));
    await run.use(agent.tools.edit(bench.path("sum.sh"), "echo $(($1 - $2))", "echo $(($1 + $2))"));
    await run.finish();

    expect(await run.get()).toMatchObject({ status: "completed", playbook: "fix-failing-tests" });
    expect(await credits(bench, "sum.sh")).toEqual({ "echo $(($1 + $2))": run.id });
    await bench.api.call("journal::undo", { run_id: run.id });
    expect(bench.read("sum.sh")).toBe(FILES["sum.sh"]);
  });
});
