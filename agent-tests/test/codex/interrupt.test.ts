// Codex fires no `Stop` hook for a turn that its user interrupts.
import { expect, test } from "vitest";
import { codex } from "../../src/agents/codex";
import { runsIn } from "../../src/connected";
import { inOneProcess } from "../../src/lost-edits/stages";

test("a connected Codex ends its invocation when it is interrupted", async () => {
  // The process lives on, so that neither its end nor `SessionEnd` can be what ends the turn.
  const { bench, writer } = await inOneProcess(codex, []);
  await writer.prompt("Take your time.");
  expect(await runsIn(bench)).toMatchObject([{ kind: "connected", status: "running" }]);

  writer.interrupt();
  await expect
    .poll(() => runsIn(bench), { timeout: 15_000 })
    .toMatchObject([{ invocations: [{ prompt: "Take your time.", status: "completed" }] }]);
});
