// What a person can do with a launched agent besides prompting it. One run goes through all that its
// agent offers, because starting an agent takes most of the time.
import { expect, test } from "vitest";
import { chosenAgents } from "../src/agents";
import { LaunchedRun } from "../src/drivers/launched";
import { setUpFixture, type AgentFixture } from "../src/fixture";
import { until } from "../src/until";

// A red square of 8 by 8 pixels.
const PICTURE =
  "iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAIAAABLbSncAAAAEklEQVR4nGP4z8CAFWEXHbQSACj/P8Fu7N9hAAAAAElFTkSuQmCC";
const FILES = { "notes.txt": "walrus\n", "list.txt": "apples\nbread\ncheese\n" };

interface Talk extends AgentFixture {
  run: LaunchedRun;
}

async function expectPictureAndLinesToArrive({ run }: Talk) {
  const request = await run.prompt("Compare @list.txt:2-2 with the picture.");
  expect(request.includes(PICTURE), "the model is sent the picture").toBe(true);
  expect(request.includes("bread"), "the model is sent the lines").toBe(true);
}

async function expectQuestionToBeAnswered({ agent, bench, run }: Talk) {
  if (!agent.tools.ask) return;
  await run.begin(agent.tools.ask("Which database?", ["Postgres", "SQLite"]));
  const question = await run.question();
  expect(JSON.stringify(question)).toContain("Which database?");
  const { name, choices } = question.fields[0]!;
  expect(choices.slice(0, 2)).toMatchObject([{ name: "Postgres" }, { name: "SQLite" }]);

  const content = { [name]: "SQLite" };
  await bench.client.call("runs::answer", {
    run_id: run.id,
    request_id: question.request_id,
    content,
  });
  // The call that asked names each choice once, so only the answer can name one again.
  const { body } = await run.nextRequest();
  expect(body.split("SQLite").length).toBeGreaterThan(body.split("Postgres").length);
}

async function expectSteeringToReachTheTurn({ agent, bench, run }: Talk) {
  const steering = { run_id: run.id, prompt: "Use tabs instead.", steer: true };
  const first = await run.nextRequest();
  if (!agent.acp.takesSteering) {
    await expect(bench.client.call("runs::resume", steering)).rejects.toMatchObject({
      code: "cannot_steer",
    });
    return;
  }
  await bench.client.call("runs::resume", steering);
  // The agent either abandons its request, or adds the prompt to the next one.
  if (first.isPending) first.reply(agent.tools.read(bench.path("list.txt")));
  await until("the prompt to reach the model", async () =>
    (await run.nextRequest()).body.includes(steering.prompt),
  );
}

async function expectFileToReachAnotherModel({ agent, bench, run }: Talk) {
  const model = agent.acp.otherModel;
  const prompt = "Look at @notes.txt.";
  await bench.client.call("runs::resume", {
    run_id: run.id,
    prompt,
    options: model ? { model } : {},
  });
  const { body, path } = await run.nextRequest();
  // An agent either reads a linked file, or passes on its address.
  const hasFile = body.includes("walrus") || body.includes(bench.path("notes.txt"));
  expect(hasFile, "the model is sent the file").toBe(true);
  if (model) expect(JSON.parse(body).model ?? path).toContain(model.split("/").at(-1));
  await run.finish();
}

test.for(chosenAgents())(
  "$name is shown files and a picture, and is answered, steered and given another model",
  async (agent) => {
    const fixture = await setUpFixture(agent, FILES);
    const run = new LaunchedRun(fixture, { images: [{ name: "red.png", data: PICTURE }] });
    const talk = { ...fixture, run };
    await expectPictureAndLinesToArrive(talk);
    await expectQuestionToBeAnswered(talk);
    await expectSteeringToReachTheTurn(talk);
    await run.finish();
    expect((await run.get()).invocations).toHaveLength(1);
    await expectFileToReachAnotherModel(talk);
  },
);
