import { setTimeout as sleep } from "node:timers/promises";

// An agent can take 15 s to start on a busy machine.
const TIMEOUT_MS = 60_000;

type Absent = false | null | undefined;

/** Polls for a value. An error from `probe` ends the wait at once. */
export async function until<Value>(
  awaited: string,
  probe: () => Value | Absent | Promise<Value | Absent>,
): Promise<Value> {
  const deadline = Date.now() + TIMEOUT_MS;
  while (Date.now() < deadline) {
    const value = await probe();
    if (value) return value;
    await sleep(40);
  }
  throw new Error(`Gave up waiting for ${awaited}.`);
}
