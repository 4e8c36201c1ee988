// Times the page on a large run and on long transcripts. It asserts nothing about the figures.
import { afterAll, test } from "vitest";
import { start } from "../e2e/browser";
import { withAgent } from "../e2e/with-agent";
import { changeThemAgain, changeThemAll, lookAtTheRun, manyFiles } from "./large-run";
import { callsAndMessages, followAndReopen, oneMessage } from "./long-transcript";
import { markdownOf, Meter, type Figures } from "./meter";

const FILES = Number(process.env.BENCH_FILES ?? 10_000);
const CHUNKS = Number(process.env.BENCH_CHUNKS ?? 50_000);
const PATIENCE_MS = 600_000;

const table: Figures[] = [];

afterAll(() => {
  process.stdout.write(`\n${markdownOf(table)}\n`);
});

test("a large run", async () => {
  const { bench, page, ui } = await start(manyFiles(FILES), { git: true });
  page.setDefaultTimeout(PATIENCE_MS);
  const meter = new Meter(page, table);
  await changeThemAll(bench, ui, meter);
  await lookAtTheRun(ui, meter);
  await changeThemAgain(bench, ui, meter);
});

test.each([
  ["One long message", oneMessage],
  ["Tool calls and messages", callsAndMessages],
])("a long transcript: %s", async (name, script) => {
  const { page, ui, launch } = await withAgent();
  page.setDefaultTimeout(PATIENCE_MS);
  const { turn } = await launch();
  await followAndReopen(ui, new Meter(page, table), { name, turn, script, chunks: CHUNKS });
});
