// An extension on the real SDK that goes wrong gives a clear error, and harms no other.
import { join } from "node:path";
import { expect, test } from "vitest";
import { Bench } from "../../client/test/harness/bench";
import { installCanvas, openCanvas, type Input } from "../../client/test/harness/canvases";
import { logOf, refusal, startProbe } from "./probe";

const containing = (words: string) => expect.stringContaining(words);
const broken = (words: string) => ({
  status: 502,
  code: "internal_error",
  message: containing(words),
});

test("a CanvasError keeps its code, a plain throw gets the SDK's, and the instance outlasts both", async () => {
  const { bench, probe } = await startProbe();
  const refused = (action: string, input?: Input) =>
    refusal(bench, "canvas::invoke", { instance_id: probe.instance_id, action, input });

  expect(await refused("refuse")).toMatchObject({
    status: 422,
    code: "out_of_ink",
    message: "The pen is dry.",
  });
  expect(await refused("throw")).toMatchObject({
    status: 422,
    code: "canvas_handler_error",
    message: "A slip of the pen.",
  });
  expect(await refused("echo", { words: 5 })).toMatchObject({ status: 400 });
  expect(await refused("whistle")).toMatchObject({ status: 404, code: "unknown_target" });
  expect(await probe.invoke("nothing")).toBeNull();
});

test("an oversized message or an exit ends that extension alone, and it can be opened again", async () => {
  const { bench, probe } = await startProbe();
  const twin = installCanvas(bench, "test/fixtures/probe", "twin");
  for (const [action, reason] of Object.entries({ flood: "16 MiB", exit: "status 7" })) {
    const { instance_id } = await openCanvas(bench, twin);
    expect(await refusal(bench, "canvas::invoke", { instance_id, action })).toMatchObject(
      broken(reason),
    );
    const { instances } = await bench.api.call("canvas::list", {});
    expect(instances).toMatchObject([{ instance_id: probe.instance_id }]);
  }
  expect(await probe.invoke("echo")).toMatchObject({ actionName: "echo" });
});

async function openBroken(source: string) {
  const bench = await Bench.start({ "../home/.sidebench/extensions/wreck/extension.mjs": source });
  return { bench, error: await refusal(bench, "canvas::open", { extension_id: "wreck" }) };
}

test("a crash at import is told with its error, which stays in the log", async () => {
  const { bench, error } = await openBroken(
    'import "@github/copilot-sdk/extension";\nthrow new Error(["No", "keel"].join(" "));',
  );
  expect(error).toMatchObject(broken("before it was ready"));
  expect(error).toMatchObject(broken("Error: No keel"));
  expect(await logOf(bench, "wreck", "stderr")).toContainEqual(
    expect.objectContaining({ message: "Error: No keel" }),
  );
});

test("a missing package is named, with where to install it", async () => {
  const { bench, error } = await openBroken('import "a-missing-package";');
  expect(error).toMatchObject({
    ...broken("a-missing-package"),
    hint: containing(`\`npm install\` in ${join(bench.home, "extensions/wreck")}`),
  });
});
