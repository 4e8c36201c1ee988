// The scenes of a transcript of very many chunks.
import { setTimeout as sleep } from "node:timers/promises";
import { outputOf, type Turn } from "../../client/test/harness/scripted-agent";
import type { Ui } from "../e2e/browser";
import type { Meter } from "./meter";

/** Sends one step, and says how many chunks that was. */
type Script = (turn: Turn, step: number) => number;

const LAST_WORDS = "That was all.";
/** Pausing this often makes the chunks a stream, and not one burst. */
const STEPS_AT_ONCE = 50;

export function oneMessage(turn: Turn, step: number): number {
  turn.say(step % 12 === 11 ? `and so ends part ${step}.\n\n` : `Some **words** on \`${step}\`, `);
  return 1;
}

export function callsAndMessages(turn: Turn, step: number): number {
  turn.think(`What about step ${step}?`);
  turn.say(`Now for **step ${step}**, `);
  turn.say("which runs `make`.");
  const finish = turn.tool({ title: `make step${step}`, kind: "execute" });
  finish({ content: outputOf(`Step ${step} is done.\n`) });
  return 5;
}

async function stream(turn: Turn, script: Script, chunks: number): Promise<void> {
  let sent = 0;
  for (let step = 0; sent < chunks; step++) {
    sent += script(turn, step);
    if (step % STEPS_AT_ONCE === 0) await sleep(10);
  }
  turn.say(`\n\n${LAST_WORDS}`);
  turn.end();
}

interface Scenes {
  name: string;
  turn: Turn;
  script: Script;
  chunks: number;
}

export async function followAndReopen(ui: Ui, meter: Meter, scenes: Scenes): Promise<void> {
  const { name, turn, script, chunks } = scenes;
  const { page } = ui;
  const end = page.locator(".transcript p", { hasText: LAST_WORDS });

  await meter.measure(`${name}, streaming`, async () => {
    await stream(turn, script, chunks);
    await end.waitFor();
  });
  await ui.press("Alt+w");
  await ui.reload();
  await ui.press("Alt+l");
  await meter.quiet();
  await meter.measure(`${name}, opened afterwards`, async () => {
    await page.locator(".rows .row").first().click();
    await end.waitFor();
  });
  await meter.measure(`${name}, ten clicks for earlier entries`, async () => {
    const earlier = page.locator(".entries > button", { hasText: "earlier entr" });
    for (let click = 0; click < 10; click++) await earlier.click();
  });
}
