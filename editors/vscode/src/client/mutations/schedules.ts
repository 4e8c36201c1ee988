// Creating a schedule, and firing one now.
import type { Client, Schedule, Trigger } from "@sidebench/client";
import { nextLabel } from "@sidebench/client/display/schedules";
import { dueTime, localZone, triggerLabel, UNITS } from "@sidebench/client/display/timing";
import { explain } from "@sidebench/client/display/words";
import { scheduleLabels } from "../display/labels";
import { askLaunch, checkStarted, type Launching } from "./launch";
import type { Mutation } from "./mutate";
import { askTime } from "./times";
import { required, type Prompt } from "./ui";

/** Reads `30 min`, `2h` or `1 day`. */
export function intervalOf(text: string): Trigger | undefined {
  const [, amount, unit = ""] = /^(\d+) *([a-z]+)$/.exec(text.toLowerCase()) ?? [];
  const singular = unit.replace(/(?<=...)s$/, "");
  const seconds = Object.entries(UNITS).find(([name]) => name.startsWith(singular))?.[1];
  return amount && seconds ? { every_s: Number(amount) * seconds } : undefined;
}

const TYPED = {
  cron: {
    text: "Minute, hour, day of the month, month and day of the week",
    initial: "0 9 * * 1-5",
    read: (cron: string): Trigger => ({ cron, timezone: localZone() }),
  },
  every: { text: "Every", initial: "1 hour", read: intervalOf },
};

async function askTrigger(prompt: Prompt, client: Client): Promise<Trigger> {
  const kind = await prompt.pick("When", [
    { label: "By a cron expression", description: localZone(), value: "cron" as const },
    { label: "At an interval", value: "every" as const },
    { label: "Once, later", value: "at" as const },
  ]);
  if (kind === "at") return { at: await askTime(prompt, "At") };
  const { read, ...question } = TYPED[kind];
  const typed = await prompt.type({
    ...question,
    async check(text) {
      const trigger = read(text);
      if (!trigger) return { error: "Type an interval, such as 30 minutes or 2 hours." };
      return client.call("schedules::preview", { trigger, count: 3 }).then(
        ({ times }) => ({ info: `Next: ${times.map((at) => dueTime(at)).join("; ")}` }),
        (error: unknown) => ({ error: explain(error) }),
      );
    },
  });
  return read(typed) ?? {};
}

export const createSchedule: Mutation<"schedules::create", Launching> = {
  operation: "schedules::create",
  title: () => "Create a schedule",
  labels: ({ root }) => [`in ${root}`],
  async ask(subject, prompt, client) {
    const launch = await askLaunch(subject, prompt, client, "Its permissions");
    const trigger = await askTrigger(prompt, client);
    prompt.note(triggerLabel(trigger));
    const name = await prompt.type({
      text: "Name the schedule to create it",
      check: required("Type a name."),
    });
    return { root: subject.root, name, trigger, launch };
  },
  async readBack({ root }, { request, reply }, client) {
    const { schedules } = await client.call("schedules::list", { root });
    const made = schedules.find(({ id, name }) => id === reply.id && name === request.name);
    return made
      ? { done: `Scheduled ${made.name}. Next: ${nextLabel(made)}` }
      : { failed: "there is no such schedule" };
  },
};

export const triggerSchedule: Mutation<"schedules::trigger", Schedule> = {
  operation: "schedules::trigger",
  title: () => "Run the schedule now",
  labels: scheduleLabels,
  ask: ({ id }, prompt) =>
    prompt.confirm(
      ["Its times stay as they are."],
      [{ label: "Run Now", value: { schedule_id: id } }],
    ),
  async readBack({ id, last }, { reply }, client) {
    const { firings } = await client.call("schedules::history", { schedule_id: id });
    const fired = reply.id !== last?.run_id && firings.some(({ run_id }) => run_id === reply.id);
    if (!fired) return { failed: "the schedule has not fired" };
    return checkStarted(await client.call("runs::get", { run_id: reply.id }));
  },
};
