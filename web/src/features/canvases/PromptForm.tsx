// What a canvas asks an agent to do, for the person to send or dismiss. It never takes the keyboard.
import type { AttentionItem, CanvasPrompt } from "@sidebench/client";
import { LINK_RISK } from "@sidebench/client/display/canvases";
import { revealed } from "@sidebench/client/display/terminal";
import { count } from "@sidebench/client/display/words";
import { useMutation } from "@tanstack/react-query";
import { MessageSquareShare } from "lucide-react";
import { useState } from "react";
import { useArmed } from "../../shared/lib/hooks";
import { submitOnChord } from "../../shared/lib/keys";
import { chordLabel } from "../../shared/lib/shortcuts";
import { Failure } from "../../shared/ui/Failure";
import { Form } from "../../shared/ui/Form";
import { offer, reporting } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { dispose } from "../attention/actions";
import { trusting } from "../launch/trust";
import { link } from "./actions";
import { useCanvasList } from "./use-canvases";
import { useRecipients, type Recipient } from "./use-recipients";

interface Props {
  /** The owner keys this component by the item's id, so that each prompt arms afresh. */
  item: AttentionItem;
  asked: CanvasPrompt;
  /** How many more wait behind it. */
  behind?: number;
}

export function PromptForm({ item, asked, behind = 0 }: Props) {
  const workspace = useWorkspace();
  const { api, tabs } = workspace;
  const instance = useCanvasList().data?.instances.find(
    ({ instance_id }) => instance_id === asked.instance_id,
  );
  const { runs, agents, likeliest, settled, error } = useRecipients(instance);
  const [chosenKey, setChosenKey] = useState<string>();
  const [links, setLinks] = useState(false);
  const all = [...runs, ...agents];
  const chosen = all.find(({ key }) => key === chosenKey) ?? likeliest;
  // A run that starts while the person reads must not take the place of the one that they saw.
  if (settled && chosen && chosenKey === undefined) setChosenKey(chosen.key);

  const sending = useMutation({
    mutationFn: async ({ to }: Recipient) => {
      const send = () => api.call("canvas::send", { item_id: item.id, ...to });
      const sent = await trusting(workspace, send);
      if (!sent) return false;
      if (links && instance) reporting(link(workspace, instance.instance_id, sent.run_id));
      offer("The prompt was sent.", {
        label: "Open the run",
        run: () => tabs.show({ kind: "run", runId: sent.run_id }),
      });
      return true;
    },
  });
  const ready = useArmed() && !sending.isPending && !sending.data;
  const canSend = ready && settled && chosen !== undefined;
  const lines = asked.prompt.split("\n").length;
  const facts = [lines > 1 && count(lines, "line"), behind > 0 && `${behind} more waiting`];

  return (
    <Form
      className="canvas-prompt"
      aria-label={`Prompt from ${asked.title}`}
      onKeyDown={submitOnChord}
      onSubmit={() => canSend && sending.mutate(chosen)}
    >
      <header role="alert">
        <MessageSquareShare size={14} className="warning-text" />
        <span className="clip">
          <strong>{revealed(asked.title)}</strong> has a prompt for an agent
        </span>
        <span className="muted">{facts.filter(Boolean).join(" · ")}</span>
      </header>
      <pre className="output" role="group" aria-label="Prompt" tabIndex={0}>
        {revealed(asked.prompt)}
      </pre>
      <Failure error={sending.error ?? error} />
      <div className="buttons">
        {chosen ? (
          <label className="recipient">
            <span className="muted">Send to</span>
            <select
              aria-label="Send to"
              value={chosen.key}
              onChange={({ target }) => setChosenKey(target.value)}
            >
              <Recipients label="Runs" recipients={runs} />
              <Recipients label="Agents" recipients={agents} />
            </select>
          </label>
        ) : (
          settled && <span className="muted">No agent is installed to send it to.</span>
        )}
        <button className="button primary" title={chordLabel("Enter")} disabled={!canSend}>
          Send
        </button>
        {item.state !== "resolved" && (
          <button
            type="button"
            className="button"
            disabled={!ready}
            onClick={() => reporting(dispose(api.client, item, "resolved"))}
          >
            Dismiss
          </button>
        )}
        {instance && chosen && (
          <label>
            <input type="checkbox" checked={links} onChange={() => setLinks(!links)} />
            Send its later prompts there without asking
          </label>
        )}
      </div>
      {links && <p className="muted">{LINK_RISK}</p>}
    </Form>
  );
}

function Recipients({ label, recipients }: { label: string; recipients: Recipient[] }) {
  if (recipients.length === 0) return null;
  return (
    <optgroup label={label}>
      {recipients.map(({ key, label }) => (
        <option key={key} value={key}>
          {label}
        </option>
      ))}
    </optgroup>
  );
}
