// The state of one definition in its editor: the text, whether it is stale, and saving.
import { hasCode, type DefinitionText } from "@sidebench/client";
import { addressOf, lineIn, type DefinitionId } from "@sidebench/client/display/definitions";
import { useMutation } from "@tanstack/react-query";
import { refetchDefinitions } from "../../shared/daemon/invalidation";
import { fromDisk } from "../../shared/editor/text";
import { useStoredText } from "../../shared/lib/stored";
import { useWorkspace } from "../../shared/workspace/context";
import {
  draftKey,
  keepDraft,
  readDraft,
  useDraft,
  type Draft,
} from "../../shared/lib/definition-drafts";
import { cacheSaved } from "./use-definition";

export type Editing = ReturnType<typeof useEditing>;

export function useEditing(id: DefinitionId, saved: DefinitionText | null) {
  const { client, root } = useWorkspace().api;
  const key = draftKey(id, root);
  const draft = useDraft(key);
  const [message, setMessage] = useStoredText(`message:${key}`);
  const version = saved?.version ?? 0;
  const savedText = saved && fromDisk(saved.content).toString();

  const saving = useMutation({
    mutationFn: async ({ text, base }: Draft) => {
      const content = saved?.content.includes("\r\n") ? text.replace(/\r?\n/g, "\r\n") : text;
      const { version } = await client.call("definitions::save", {
        ...addressOf(id, root),
        content,
        expected_version: base,
        message: message.trim() || undefined,
      });
      cacheSaved(id, content, version);
      // Text that was typed during the save stays as a draft.
      const now = readDraft(key);
      keepDraft(key, now && now.text !== text ? { text: now.text, base: version } : null);
      setMessage("");
    },
    onError: (error) => hasCode(error, "stale") && refetchDefinitions(),
  });

  const text = draft?.text ?? savedText ?? "";
  const error = hasCode(saving.error, "stale") ? null : saving.error;
  // A line number holds only for the text that was checked.
  const refusal = text === saving.variables?.text ? error?.message : undefined;

  return {
    text,
    errorLine: lineIn(draft ? refusal : saved?.error),
    savedText,
    dirty: draft !== null,
    /** Someone else saved or deleted the file after the draft began. */
    stale: draft !== null && draft.base !== version && !saving.isPending,
    error,
    busy: saving.isPending,
    message,
    setMessage,
    edit: (text: string) => {
      // During a save, text that equals the old saved text is still an edit.
      const clean = text === savedText && !saving.isPending;
      keepDraft(key, clean ? null : { text, base: readDraft(key)?.base ?? version });
      if (clean) saving.reset();
    },
    save: (onSuccess?: () => void) => {
      if (draft && !saving.isPending) saving.mutate(draft, { onSuccess });
    },
    /** Saves over the version that the user has now seen. */
    overwrite: () => {
      if (draft && !saving.isPending) saving.mutate({ ...draft, base: version });
    },
    discard: () => {
      keepDraft(key, null);
      setMessage("");
      saving.reset();
    },
  };
}
