// With OpenAI's own provider, Codex wants a login even if there is a key in its environment.
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { codex } from "../../src/agents/codex";
import { LaunchedRun } from "../../src/drivers/launched";
import { setUpFixture, writeAgentHome } from "../../src/fixture";

test("Codex is logged in with the key in its environment", async () => {
  const fixture = await setUpFixture(codex, {});
  const config = String(codex.offline(fixture.model.url).files?.[".codex/config.toml"]);
  const withLogin = config.replace('env_key = "OPENAI_API_KEY"', "requires_openai_auth = true");
  writeAgentHome(dirname(fixture.bench.home), { files: { ".codex/config.toml": withLogin } });

  const run = new LaunchedRun(fixture);
  await run.prompt("Hello.");
  await run.finish();
  const { messages } = await fixture.bench.client.call("runs::messages", { run_id: run.id });
  expect(JSON.stringify(messages.filter(({ kind }) => kind === "notice"))).toContain("logged in");
});
