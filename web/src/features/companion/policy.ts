// Changes to the policy, each made from the policy that is in force.
import type { CompanionPolicy, PolicyChange } from "@sidebench/client";
import { isWithin } from "../../shared/lib/paths";

export type PolicyEdit = (policy: CompanionPolicy) => PolicyChange;
/** Which workspaces the user agrees to record. `listed` keeps those selected in the settings. */
export type RecordingScope = "this" | "listed" | "all";

export const BROWSER_APP = "companion.browser";

/** This policy allows no app, so nothing is recorded. */
export const EMPTY_POLICY: CompanionPolicy = {
  apps: [],
  workspaces: { mode: "all", roots: [] },
  origins: { mode: "all", origins: [] },
  rules: [],
};

/** Compares app ids without regard to case, as the daemon does. */
export function isSameApp(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

export function allowApp(id: string): PolicyEdit {
  return ({ apps }) => ({ apps: apps.some((app) => isSameApp(app, id)) ? apps : [...apps, id] });
}

export function withEntry(list: string[], entry: string): string[] {
  return list.includes(entry) ? list : [...list, entry];
}

export function withoutEntry(list: string[], entry: string): string[] {
  return list.filter((other) => other !== entry);
}

export function covers({ workspaces }: CompanionPolicy, root: string): boolean {
  const isAbove = (folder: string) => isWithin(root, folder.replace(/\/+$/, ""));
  return workspaces.mode === "all" || workspaces.roots.some(isAbove);
}

/**
 * The scope to preselect. With no app allowed, `all` is only the initial mode, not the user's
 * choice.
 */
export function suggestedScope(
  { apps, workspaces }: CompanionPolicy,
  root: string,
): RecordingScope {
  if (workspaces.mode === "all") return apps.length === 0 ? "this" : "all";
  return workspaces.roots.some((other) => other !== root) ? "listed" : "this";
}

export function changeFor(scope: RecordingScope, root: string): PolicyChange {
  if (scope === "this") return { workspaces: { mode: "selected", roots: [root] } };
  return { workspaces: { mode: scope === "all" ? "all" : "selected" } };
}
