// The choices of Install and connect: the editor, what it may do, and whether it is recorded.
import type { KnownEditor, Pairing } from "@sidebench/client";
import { useState } from "react";
import { DialogButtons, Form } from "../../shared/ui/Form";
import { RadioList, type Option } from "../../shared/ui/RadioList";
import { SegmentedControl } from "../../shared/ui/SegmentedControl";
import { useWorkspace } from "../../shared/workspace/context";
import type { FormProps } from "./CompanionDialog";
import { connect, failedConnection, useConnecting, type Connection } from "./connecting";
import { covers, suggestedScope } from "./policy";
import { PrivacySummary } from "./PrivacySummary";
import { ScopeChoice } from "./ScopeChoice";

const LEVELS = ["read", "steer", "launch"] as const;
const ACCESS = { read: "Read", steer: "Steer", launch: "Launch" };
const ACCESS_NOTES: Record<Connection["access"], string> = {
  read: "The editor may read this daemon’s workspaces and runs, and not act on them.",
  steer: "The editor may read, and answer, follow up and cancel runs.",
  launch: "The editor may read, steer runs and start them. A run can execute commands.",
};

export function ConnectForm({ title, status, policy, close }: FormProps) {
  const workspace = useWorkspace();
  const { root } = workspace.api;
  const { capture, decided, pairings } = status;
  const editors = status.editors.toSorted((a, b) => Number(b.installed) - Number(a.installed));
  const [retried] = useState(failedConnection);
  const [chosen, setChosen] = useState<string | undefined>(retried?.editor.editor);
  const [chosenAccess, setAccess] = useState(retried?.access);
  // The box starts unticked if the user has switched recording off.
  const [record, setRecord] = useState(retried?.record ?? (capture !== "off" || !decided));
  const [scope, setScope] = useState(retried?.scope ?? suggestedScope(policy, root));
  const isBusy = useConnecting(({ inProgress }) => inProgress !== null);
  const editor = editors.find((known) => known.editor === chosen) ?? editors[0];
  if (!editor) return null;
  const held = pairings.find(({ name }) => name === editor.editor)?.scopes ?? [];
  // The access defaults to what the editor has, so that reconnecting does not change it.
  const access = chosenAccess ?? LEVELS.findLast((level) => held.includes(level)) ?? "steer";
  const switchesOn = record && capture === "off";

  const begin = (install: boolean) => {
    close();
    workspace.tabs.show({ kind: "companion" });
    const consent = { record, scope: switchesOn ? scope : undefined };
    void connect(workspace, { editor, access, install, ...consent });
  };

  return (
    <Form onSubmit={() => begin(true)}>
      <h2>{title}</h2>
      <RadioList
        label="Editor"
        options={editorOptions(editors, pairings)}
        value={editor.editor}
        onChange={setChosen}
      />
      <div className="buttons access">
        <SegmentedControl
          label="Access to runs"
          options={ACCESS}
          value={access}
          onChange={setAccess}
        />
        <span className="muted">{ACCESS_NOTES[access]}</span>
      </div>
      <label className="agreement">
        <input type="checkbox" checked={record} onChange={() => setRecord(!record)} />
        <span>
          Record where I work in {editor.name}.{" "}
          <span className="muted">
            This allows the app <code>{editor.app_id}</code>
            {capture === "off" ? " and switches recording on." : "."}
            {capture === "paused" && " Recording stays paused."}
            {capture !== "off" && !covers(policy, root) && " This workspace is not selected."}
          </span>
        </span>
      </label>
      {switchesOn && (
        <>
          <PrivacySummary />
          <ScopeChoice policy={policy} value={scope} onChange={setScope} />
        </>
      )}
      <DialogButtons onCancel={close}>
        <button className="button primary" disabled={isBusy || !editor.installed}>
          {switchesOn ? "Install, connect and record" : "Install and connect"}
        </button>
        <button
          type="button"
          className="button"
          title="For an editor that has the extension already"
          disabled={isBusy}
          onClick={() => begin(false)}
        >
          {switchesOn ? "Connect and record" : "Connect only"}
        </button>
      </DialogButtons>
    </Form>
  );
}

function editorOptions(editors: KnownEditor[], pairings: Pairing[]): Record<string, Option> {
  const options: Record<string, Option> = {};
  for (const { editor, name, installed } of editors) {
    const isPaired = pairings.some((pairing) => pairing.name === editor);
    const found = installed ? "Installed" : "Not on the daemon’s PATH";
    options[editor] = {
      name,
      about: isPaired ? "Connecting it again replaces its credentials" : found,
    };
  }
  return options;
}
