// The form that starts a run, and asks for trust the first time.
import { hasCode } from "@sidebench/client";
import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { chordLabel } from "../commands/shortcuts";
import { useOperation } from "../daemon/use-operation";
import { submitOnChord } from "../lib/keys";
import { useStoredText } from "../lib/stored";
import { sentence } from "../lib/words";
import { Failure } from "../ui/Failure";
import { Modal } from "../ui/Modal";
import { Segments } from "../ui/Segments";
import { TextBox } from "../ui/TextBox";
import { useWorkspace } from "../workspace/context";
import { AgentChoice } from "./AgentChoice";
import { chooseAgent, PERMISSION_NOTES, PERMISSIONS, timeoutOf, type Permissions } from "./launch";

export function LaunchDialog({ close }: { close: () => void }) {
  const { api, tabs } = useWorkspace();
  const { data, error } = useOperation("runs::agents", {});
  const [prompt, setPrompt] = useStoredText(`prompt:${api.root}`);
  const [name, setName] = useStoredText("agent");
  const [picked, setPicked] = useState<Permissions>();
  const [minutes, setMinutes] = useState("");
  const formId = useRef(crypto.randomUUID());
  const attempts = useRef<string[]>([]);
  const agent = chooseAgent(data?.agents ?? [], name);
  const permissions = picked ?? agent?.permissions ?? "ask";

  const launching = useMutation({
    mutationFn: async ({ agent, trust }: { agent: string; trust: boolean }) => {
      const request = { agent, prompt: prompt.trim(), permissions, timeout_s: timeoutOf(minutes) };
      // The same request has the same key, so a retry after a lost answer starts no second run.
      const attempt = JSON.stringify(request);
      if (!attempts.current.includes(attempt)) attempts.current.push(attempt);
      const idempotency_key = `${formId.current}-${attempts.current.indexOf(attempt)}`;
      if (trust) await api.call("trust::grant", {});
      return api.call("runs::launch", { ...request, idempotency_key });
    },
    onSuccess: ({ id }) => {
      setPrompt("");
      close();
      tabs.show({ kind: "run", runId: id });
    },
  });
  const untrusted = hasCode(launching.error, "untrusted") ? launching.error : null;
  const ready = agent !== undefined && prompt.trim() !== "" && !launching.isPending;
  const launch = (trust: boolean) => ready && launching.mutate({ agent: agent.name, trust });

  return (
    <Modal className="dialog launch" aria-label="New run" onDismiss={close}>
      <form
        onKeyDown={submitOnChord}
        onSubmit={(event) => {
          event.preventDefault();
          // Trust takes its own button: pressing the same keys twice must not grant it.
          if (!untrusted) launch(false);
        }}
      >
        <h2>New run</h2>
        <TextBox
          aria-label="Prompt"
          placeholder="What should the agent do?"
          rows={4}
          value={prompt}
          onChange={({ target }) => setPrompt(target.value)}
        />
        {data && <AgentChoice agents={data.agents} chosen={agent} onChoose={setName} />}
        {data && !agent && (
          <p className="warning-text">
            No agent is installed. Run one of these commands, then come back to this window.
          </p>
        )}
        <div className="settings">
          <Segments
            label="Permissions"
            options={PERMISSIONS}
            value={permissions}
            onChange={setPicked}
          />
          <label className="muted">
            Time limit
            <input
              type="number"
              min={0}
              step="any"
              placeholder="none"
              value={minutes}
              onChange={({ target }) => setMinutes(target.value)}
            />
            min
          </label>
        </div>
        <p className={permissions === "all" ? "warning-text" : "muted"}>
          {PERMISSION_NOTES[permissions]}
        </p>
        {untrusted ? (
          <p className="kept-note" role="alert">
            <strong>Trust this workspace?</strong> {sentence(untrusted.message)}
          </p>
        ) : (
          <Failure error={launching.error ?? error} />
        )}
        <div className="buttons">
          {untrusted ? (
            <button
              key="trust"
              type="button"
              className="button primary"
              disabled={!ready}
              onClick={() => launch(true)}
            >
              Trust and start
            </button>
          ) : (
            <button className="button primary" title={chordLabel("Enter")} disabled={!ready}>
              Start
            </button>
          )}
          <button type="button" className="button" onClick={close}>
            Cancel
          </button>
        </div>
      </form>
    </Modal>
  );
}
