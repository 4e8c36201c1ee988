// What goes with the launch form's prompt: its attachments, and the options of the chosen agent.
import { findPaths, type Draft } from "@sidebench/client";
import { stillOffered } from "@sidebench/client/display/options";
import type { Drafting } from "@sidebench/components";
import { updateStoredDraft, useStoredDraft } from "../../shared/lib/stored-draft";
import { useWorkspace } from "../../shared/workspace/context";
import { useOperation } from "../../shared/workspace/use-operation";

export function launchDraftKey(root: string): string {
  return `launch:${root}`;
}

/** The text is the form's, which decides whether it may be stored. */
export function useLaunchDraft(
  agent: string | undefined,
  text: string,
  setText: (text: string) => void,
) {
  const { client, root } = useWorkspace().api;
  const key = launchDraftKey(root);
  const stored = useStoredDraft(key);
  const known = useOperation("runs::abilities", { agent }, { enabled: agent !== undefined });
  const abilities = known.data?.abilities ?? null;
  const options = stillOffered(stored.options, abilities?.options ?? []);

  function update(change: (draft: Draft) => Draft) {
    updateStoredDraft(key, (now) => {
      const changed = change({ ...now, text });
      if (changed.text !== text) setText(changed.text);
      return { ...changed, text: "" };
    });
  }

  const drafting: Drafting = {
    draft: { ...stored, text, options },
    update,
    abilities,
    findFiles: (query) => findPaths(client, root, query),
  };
  return { drafting, isKnown: known.data !== undefined };
}
