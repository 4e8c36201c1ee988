// What a canvas asks an agent to do, for the user to send or dismiss. It never takes the focus.
import type { AttentionItem, CanvasPrompt } from "@sidebench/client";
import { LINK_RISK } from "@sidebench/client/display/canvases";
import { escapeInvisible } from "@sidebench/client/display/terminal";
import { count } from "@sidebench/client/display/words";
import { modKeyLabel } from "@sidebench/components";
import { useMutation } from "@tanstack/react-query";
import { MessageSquareShare } from "lucide-react";
import { useState } from "react";
import { useReadyAfterDelay } from "../../shared/lib/hooks";
import { submitOnModEnter } from "../../shared/lib/keys";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { Form } from "../../shared/ui/Form";
import { reportFailure, toastWithAction } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { setDisposition } from "../attention/actions";
import { withTrustPrompt } from "../launch/trust";
import { link } from "./actions";
import { useCanvasList } from "./use-canvases";
import { useRecipients, type Recipient } from "./use-recipients";

interface Props {
  /**
   * The parent keys this component by the item's id, so that each prompt gets its own click delay.
   */
  item: AttentionItem;
  asked: CanvasPrompt;
  /** How many more prompts are waiting. */
  queuedCount?: number;
}

export function PromptForm({ item, asked, queuedCount = 0 }: Props) {
  const workspace = useWorkspace();
  const { api, tabs } = workspace;
  const instance = useCanvasList().data?.instances.find(
    ({ instance_id }) => instance_id === asked.instance_id,
  );
  const { runs, agents, suggested, isFresh, error } = useRecipients(instance);
  const [chosenKey, setChosenKey] = useState<string>();
  const [links, setLinks] = useState(false);
  const all = [...runs, ...agents];
  const chosen = all.find(({ key }) => key === chosenKey) ?? suggested;
  // The choice is fixed once it is shown, so that a newly started run cannot replace it.
  if (isFresh && chosen && chosenKey === undefined) setChosenKey(chosen.key);

  const sending = useMutation({
    mutationFn: async ({ to }: Recipient) => {
      const send = () => api.call("canvas::send", { item_id: item.id, ...to });
      const sent = await withTrustPrompt(workspace, send);
      if (!sent) return false;
      if (links && instance) reportFailure(link(workspace, instance.instance_id, sent.run_id));
      toastWithAction("The prompt was sent.", {
        label: "Open the run",
        run: () => tabs.show({ kind: "run", runId: sent.run_id }),
      });
      return true;
    },
  });
  const ready = useReadyAfterDelay() && !sending.isPending && !sending.data;
  const canSend = ready && isFresh && chosen !== undefined;
  const lines = asked.prompt.split("\n").length;
  const facts = [
    lines > 1 && count(lines, "line"),
    queuedCount > 0 && `${queuedCount} more waiting`,
  ];

  return (
    <Form
      className="canvas-prompt"
      aria-label={`Prompt from ${asked.title}`}
      onKeyDown={submitOnModEnter}
      onSubmit={() => canSend && sending.mutate(chosen)}
    >
      <header role="alert">
        <MessageSquareShare size={14} className="warning-text" />
        <span className="clip">
          <strong>{escapeInvisible(asked.title)}</strong> has a prompt for an agent
        </span>
        <span className="muted">{facts.filter(Boolean).join(" · ")}</span>
      </header>
      <pre className="output" role="group" aria-label="Prompt" tabIndex={0}>
        {escapeInvisible(asked.prompt)}
      </pre>
      <ErrorMessage error={sending.error ?? error} />
      <div className="buttons">
        {all.length > 0 ? (
          <label className="recipient">
            <span className="muted">Send to</span>
            <select
              aria-label="Send to"
              value={chosen?.key ?? ""}
              onChange={({ target }) => setChosenKey(target.value)}
            >
              {!chosen && <option value="">Choose a run</option>}
              <Recipients label="Runs" recipients={runs} />
              <Recipients label="Agents" recipients={agents} />
            </select>
          </label>
        ) : (
          isFresh && <span className="muted">No agent is installed to send it to.</span>
        )}
        <button className="button primary" title={modKeyLabel("Enter")} disabled={!canSend}>
          Send
        </button>
        {item.state !== "resolved" && (
          <button
            type="button"
            className="button"
            disabled={!ready}
            onClick={() => reportFailure(setDisposition(api.client, item, "resolved"))}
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
