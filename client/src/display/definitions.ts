// How definitions are named, ordered and started.
import type { Definition } from "../index";

export type Kind = Definition["kind"];
/** Names one file. The same kind and name may exist in each source. */
export type DefinitionId = Pick<Definition, "kind" | "name" | "source">;

export const KINDS: Record<Kind, string> = { playbook: "Playbook", agent: "Agent", skill: "Skill" };

export const SOURCES: Record<Definition["source"], string> = {
  workspace: "workspace",
  home: "home",
  builtin: "built in",
};

export function keyOf({ kind, name, source }: DefinitionId): string {
  return `${source}/${kind}/${name}`;
}

export function fileOf({ kind, name }: Pick<DefinitionId, "kind" | "name">): string {
  if (kind === "skill") return `skills/${name}/SKILL.md`;
  return kind === "agent" ? `agents/${name}.md` : `playbooks/${name}.yaml`;
}

/** The request fields that address a definition's file. Without `root`, they address the home. */
export function addressOf({ kind, name, source }: DefinitionId, root: string) {
  return { kind, name, root: source === "workspace" ? root : undefined };
}

export function isName(name: string): boolean {
  return /^[a-z0-9][a-z0-9._-]*$/.test(name);
}

export function isRunnable(one: Definition | undefined): boolean {
  return one !== undefined && one.kind !== "skill" && one.active && one.error === null;
}

/** The line that a validation error names. */
export function lineIn(error: string | null | undefined): number | undefined {
  const digits = withoutPath(error ?? "").match(/\bline (\d+)/i)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** Removes the path from the start of an error, for places that already name the definition. */
export function withoutPath(error: string): string {
  return error.replace(/^\/.*?, line (?=\d)/, "Line ");
}

/**
 * Why a launch would not use this definition: another overrides it, or the workspace is untrusted.
 */
export function whyInactive(one: Definition, all: Definition[]): Definition | "untrusted" | null {
  if (one.active) return null;
  // No source overrides the workspace, so only a lack of trust can make its definition inactive.
  if (one.source === "workspace") return "untrusted";
  const { kind, name } = one;
  return all.find((other) => other.active && other.kind === kind && other.name === name) ?? null;
}

/**
 * The playbooks that a launch can use. Those of an untrusted workspace count, because launching
 * asks for trust.
 */
export function launchablePlaybooks(all: Definition[]): Definition[] {
  const playbooks = all.filter(({ kind }) => kind === "playbook");
  const own = playbooks.filter(({ source }) => source === "workspace");
  return playbooks.filter(
    (one) => own.includes(one) || (one.active && !own.some(({ name }) => name === one.name)),
  );
}

export type Row = { heading: Kind } | { id: DefinitionId; saved: Definition | undefined };

/**
 * The list's rows, by kind and name, with the overriding source first. An unsaved draft has a row
 * too.
 */
export function rowsOf(saved: Definition[], drafts: DefinitionId[]): Row[] {
  const byKey = new Map(saved.map((one) => [keyOf(one), one]));
  const ids = [...saved, ...drafts.filter((id) => !byKey.has(keyOf(id)))];
  const rank = ({ source }: DefinitionId) => Object.keys(SOURCES).indexOf(source);
  ids.sort((a, b) => a.name.localeCompare(b.name, "en") || rank(a) - rank(b));
  return (Object.keys(KINDS) as Kind[]).flatMap((heading) => [
    { heading },
    ...ids.filter((id) => id.kind === heading).map((id) => ({ id, saved: byKey.get(keyOf(id)) })),
  ]);
}
