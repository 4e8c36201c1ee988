// Says which schedules would lose a definition that is deleted or renamed.
import type { WorkspaceClient } from "@sidebench/client";
import type { DefinitionId } from "@sidebench/client/display/definitions";

/** Null if no schedule names it. One in the home serves the schedules of every workspace. */
export async function scheduleWarning(api: WorkspaceClient, { kind, name, source }: DefinitionId) {
  if (kind === "skill") return null;
  const root = source === "workspace" ? api.root : undefined;
  const { schedules } = await api.client.call("schedules::list", { root });
  const names = schedules.filter(({ launch }) => launch[kind] === name).map(({ name }) => name);
  if (names.length === 0) return null;
  const subject = names.length === 1 ? "The schedule" : "The schedules";
  const listed = new Intl.ListFormat("en").format(names.map((each) => `“${each}”`));
  return `${subject} ${listed} cannot start without ${kind === "agent" ? "an" : "a"} ${kind} named ${name}.`;
}
