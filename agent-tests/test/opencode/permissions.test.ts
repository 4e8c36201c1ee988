// Sidebench makes a launched opencode ask, and must loosen none of its user's rules for that.
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { opencode } from "../../src/agents/opencode";
import { LaunchedRun } from "../../src/drivers/launched";
import { setUpFixture, writeAgentHome, type AgentFixture } from "../../src/fixture";

const { tools } = opencode;

type Verdict = "asked" | "unasked" | "denied";

interface Settings {
  global?: object;
  project?: object;
}

async function setUp({ global = {}, project = {} }: Settings = {}): Promise<AgentFixture> {
  const files = { "opencode.json": JSON.stringify(project), "old.txt": "old\n" };
  const fixture = await setUpFixture(opencode, files);
  // opencode merges this file with `opencode.json`, which points it at the model.
  writeAgentHome(dirname(fixture.bench.home), {
    files: { ".config/opencode/config.json": global },
  });
  return fixture;
}

/** Tries a write and two commands, allows whatever is asked, and says what became of each. */
async function probe({ bench }: AgentFixture, run: LaunchedRun): Promise<Record<string, Verdict>> {
  const attempts = [
    { name: "write", call: tools.write(bench.path("written.txt"), "new\n"), file: "written.txt" },
    { name: "touch", call: tools.shell("touch touched.txt"), file: "touched.txt" },
    { name: "rm", call: tools.shell("rm old.txt"), file: "old.txt" },
  ];
  const verdicts: Record<string, Verdict> = {};
  for (const { name, call, file } of attempts) {
    const before = bench.read(file);
    await run.use(call, () => {
      verdicts[name] = "asked";
    });
    verdicts[name] ??= bench.read(file) === before ? "denied" : "unasked";
  }
  return verdicts;
}

const NO_REMOVING = { permission: { bash: { "rm *": "deny" } } };

test.for([
  { rules: "no rules", settings: {}, write: "asked", touch: "asked", rm: "asked" },
  {
    rules: "a global rule and a project's pattern",
    settings: { global: { permission: { edit: "deny" } }, project: NO_REMOVING },
    write: "denied",
    touch: "asked",
    rm: "denied",
  },
  {
    rules: "the legacy `tools`",
    settings: { global: { tools: { bash: false, write: false } } },
    write: "denied",
    touch: "denied",
    rm: "denied",
  },
  {
    // `opencode debug config` exits without waiting for a pipe to take all of its output.
    rules: "very large settings",
    settings: {
      global: { command: { long: { template: "word ".repeat(600_000) } } },
      project: NO_REMOVING,
    },
    write: "asked",
    touch: "asked",
    rm: "denied",
  },
])("opencode with $rules asks for what is not denied", async ({ settings, write, touch, rm }) => {
  const fixture = await setUp(settings);
  const run = new LaunchedRun(fixture);
  await run.prompt("Try things.");
  expect(await probe(fixture, run)).toEqual({ write, touch, rm });
  await run.finish();
});

test("opencode in plan mode writes no file", async () => {
  const fixture = await setUp();
  const files = {
    "agents/planner.md": "---\ndescription: Plans\nextends: opencode\nmode: plan\n---\n",
  };
  writeAgentHome(fixture.bench.home, { files });
  const run = new LaunchedRun(fixture, { agent: "planner" });
  await run.prompt("Try things.");
  expect(await probe(fixture, run)).toEqual({ write: "denied", touch: "asked", rm: "asked" });
  await run.finish();
});

// A subagent's request for permission never reaches an ACP client, so it must make none.
test.for([
  { permissions: "ask", verdict: "denied" },
  { permissions: "all", verdict: "unasked" },
] as const)(
  "opencode's subagent does not hang with permissions $permissions",
  async ({ permissions, verdict }) => {
    const fixture = await setUp({ project: NO_REMOVING });
    const run = new LaunchedRun(fixture, { permissions });
    await run.prompt("Have things tried.");
    await run.delegate(async () => {
      expect(await probe(fixture, run)).toEqual({ write: verdict, touch: verdict, rm: "denied" });
    });
    await run.finish();
  },
);
