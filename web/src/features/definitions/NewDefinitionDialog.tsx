// Asks for a new definition's kind, name and place, and opens it on a starter text.
import { fileOf, isName, keyOf, KINDS, type Kind } from "@sidebench/client/display/definitions";
import { starterOf } from "@sidebench/client/display/starters";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { DialogButtons, Form } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { SegmentedControl } from "../../shared/ui/SegmentedControl";
import { useWorkspace } from "../../shared/workspace/context";
import { useDaemonStatus, useOperation } from "../../shared/workspace/use-operation";
import { draftKey, keepDraft, readDraft } from "../../shared/lib/definition-drafts";
import { SpellingError } from "./SpellingError";

const PLACES = { home: "Every workspace", workspace: "This workspace" };

const PURPOSES: Record<Kind, string> = {
  playbook: "Prompts and commands that run in order, with arguments.",
  agent: "An agent with your settings and standing instructions.",
  skill: "Know-how for the agents and playbooks that name it.",
};

export function NewDefinitionDialog({ initial, close }: { initial: Kind; close: () => void }) {
  const { api, tabs } = useWorkspace();
  const all = useOperation("definitions::list", {}).data?.definitions;
  const home = useDaemonStatus().data?.home ?? "$SIDEBENCH_HOME";
  const [kind, setKind] = useState(initial);
  const [name, setName] = useState("");
  const [source, setSource] = useState<keyof typeof PLACES>("home");
  const id = { kind, name, source };
  const taken = all?.some((one) => keyOf(one) === keyOf(id));

  async function open() {
    // The daemon is asked now, so that nobody writes a text that cannot be saved under its name.
    const { name_error } = await api.call("definitions::check", { kind, name, content: "" });
    if (name_error && !taken) throw new Error(name_error);
    const key = draftKey(id, api.root);
    if (!taken && !readDraft(key)) keepDraft(key, { text: starterOf(id), base: 0 });
    close();
    tabs.show({ kind: "definition", definition: id });
  }
  const opening = useMutation({ mutationFn: open });

  return (
    <Modal className="dialog" aria-label="New definition" onDismiss={close}>
      <Form onSubmit={() => opening.mutate()}>
        <h2>New definition</h2>
        <SegmentedControl label="Kind" options={KINDS} value={kind} onChange={setKind} />
        <p className="muted">{PURPOSES[kind]}</p>
        <input
          aria-label="Name"
          placeholder="Name"
          data-autofocus
          spellCheck={false}
          value={name}
          onChange={({ target }) => {
            setName(target.value);
            opening.reset();
          }}
        />
        <SegmentedControl label="Place" options={PLACES} value={source} onChange={setSource} />
        <SpellingError name={name} />
        {(name === "" || isName(name)) && (
          <p className="muted">
            <code>
              {source === "home" ? home : ".sidebench"}/{fileOf({ kind, name: name || "NAME" })}
            </code>
            {taken && " already exists."}
          </p>
        )}
        <ErrorMessage error={opening.error} />
        <DialogButtons onCancel={close}>
          <button className="button primary" disabled={!isName(name) || opening.isPending}>
            {taken ? "Open it" : "Create"}
          </button>
        </DialogButtons>
      </Form>
    </Modal>
  );
}
