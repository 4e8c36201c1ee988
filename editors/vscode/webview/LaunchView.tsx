// The form for a new run. The extension then asks where it runs, and with which permissions.
import { LAUNCH_PLACEHOLDER } from "@sidebench/client/display/launch";
import { stillOffered } from "@sidebench/client/display/options";
import { LaunchOptions, modKeyLabel, onModEnter, PromptBox } from "@sidebench/components";
import { useEffect } from "react";
import type { LaunchState } from "../src/client/transcript/protocol";
import { editor, findFiles } from "./editor";
import { enter, updateDraft, useEntered } from "./entered";
import { focusForm } from "./focus";
import { useRequest } from "./use-request";

export function LaunchView({ agents, agent, abilities, warning }: LaunchState) {
  const { text, images, selections, options } = useEntered();
  const launching = useRequest();
  const draft = {
    text,
    images,
    selections,
    options: stillOffered(options, abilities?.options ?? []),
  };
  const isReady = agent !== undefined && text.trim() !== "" && !launching.isPending;
  useEffect(focusForm, []);

  function launch() {
    if (isReady) launching.start({ type: "launch", agent, draft });
  }

  return (
    <main className="launch-form" aria-label="New run" onKeyDown={onModEnter(launch)}>
      <header>
        <h2>New run</h2>
        <label className="picker">
          <span className="muted">Agent</span>
          <select
            aria-label="Agent"
            value={agent ?? ""}
            onChange={({ target }) => editor.postMessage({ type: "agent", name: target.value })}
          >
            {agents?.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
      </header>
      <PromptBox
        draft={draft}
        update={updateDraft}
        abilities={abilities}
        findFiles={findFiles}
        label="Prompt"
        placeholder={LAUNCH_PLACEHOLDER}
        rows={5}
      />
      {agent && <AgentOptions key={agent} agent={agent} abilities={abilities} />}
      {agents?.length === 0 && (
        <p className="warning-text">
          No agent is installed on this machine. <code>sidebench doctor</code> says how to get one.
        </p>
      )}
      {warning && <p className="error-text">{warning}</p>}
      {launching.failure}
      <div className="buttons">
        <button
          className="button primary"
          title={modKeyLabel("Enter")}
          disabled={!isReady}
          onClick={launch}
        >
          Launch…
        </button>
      </div>
    </main>
  );
}

function AgentOptions({ agent, abilities }: { agent: string } & Pick<LaunchState, "abilities">) {
  const asking = useRequest();
  return (
    <>
      <LaunchOptions
        agent={agent}
        abilities={abilities}
        chosen={useEntered().options}
        onChange={(options) => enter({ options })}
        isAsking={asking.isPending}
        onAsk={() => asking.start({ type: "probe", agent })}
      />
      {asking.failure}
    </>
  );
}
