// Gives a definition another name. Its unsaved text goes with it.
import { addressOf, isName, keyOf, type DefinitionId } from "@sidebench/client/display/definitions";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { refetchDefinitions } from "../../shared/daemon/invalidation";
import { draftKey, keepDraft, readDraft } from "../../shared/lib/definition-drafts";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { DialogButtons, Form } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { useWorkspace } from "../../shared/workspace/context";
import { scheduleWarning } from "./schedule-warning";
import { SpellingError } from "./SpellingError";

interface Props {
  id: DefinitionId;
  version: number | null;
  close: () => void;
}

export function RenameDialog({ id, version, close }: Props) {
  const { api, tabs } = useWorkspace();
  const [name, setName] = useState(id.name);
  const warning = useQuery({
    queryKey: ["schedules::list", "warning", keyOf(id)],
    queryFn: () => scheduleWarning(api, id),
  });

  async function rename() {
    const request = { ...addressOf(id, api.root), to: name, expected_version: version };
    const saved = await api.client.call("definitions::rename", request);
    const renamed = { ...id, name };
    const draft = readDraft(draftKey(id, api.root));
    if (draft) {
      // A draft that was behind the file gets no base, so that it still shows as stale.
      const base = draft.base === version ? saved.version : 0;
      keepDraft(draftKey(renamed, api.root), { ...draft, base });
      keepDraft(draftKey(id, api.root), null);
    }
    refetchDefinitions();
    close();
    tabs.show({ kind: "definition", definition: renamed });
  }
  const renaming = useMutation({ mutationFn: rename });
  const hasDraft = readDraft(draftKey({ ...id, name }, api.root)) !== null && name !== id.name;
  const ready = isName(name) && name !== id.name && !hasDraft && !renaming.isPending;

  return (
    <Modal className="dialog" aria-label="Rename" onDismiss={close}>
      <Form onSubmit={() => renaming.mutate()}>
        <h2>Rename {id.name}</h2>
        <input
          aria-label="Name"
          data-autofocus
          spellCheck={false}
          value={name}
          onFocus={({ target }) => target.select()}
          onChange={({ target }) => setName(target.value)}
        />
        <SpellingError name={name} />
        {hasDraft && <p className="error-text">You have unsaved text under that name.</p>}
        <p className="muted">Its earlier versions stay under the old name.</p>
        {warning.data && (
          <p className="warning-text">
            {warning.data} A rename changes no schedule, so choose the new name there afterwards.
          </p>
        )}
        <ErrorMessage error={renaming.error ?? warning.error} />
        <DialogButtons onCancel={close}>
          <button className="button primary" disabled={!ready}>
            Rename
          </button>
        </DialogButtons>
      </Form>
    </Modal>
  );
}
