// The companion's side panel: whether it records, links to the history, and the latest episodes.
import type { CompanionStatus } from "@sidebench/client";
import { count } from "@sidebench/client/display/words";
import { Info, Settings2, Trash2 } from "lucide-react";
import { useCompanionStatus, usePolicy } from "../../shared/daemon/use-companion";
import { withShortcut } from "../../shared/lib/shortcuts";
import { IconButton } from "../../shared/ui/IconButton";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { useWorkspace } from "../../shared/workspace/context";
import { showDay, showDeletion } from "../episodes/actions";
import { EpisodeList } from "../episodes/EpisodeList";
import { showConnect } from "./actions";
import { CaptureControl } from "./CaptureControl";
import { whyNothingIsRecorded } from "./wording";

export function CompanionPanel() {
  const { tabs } = useWorkspace();
  const { data: status, error } = useCompanionStatus();
  const showConsent = () => tabs.show({ kind: "consent" });
  return (
    <>
      <header className="panel-header">
        <h2>Companion</h2>
        <IconButton icon={Info} label="What is recorded" onClick={showConsent} />
        <IconButton icon={Trash2} label="Delete history" onClick={() => showDeletion()} />
        <IconButton
          icon={Settings2}
          label="Companion settings"
          onClick={() => tabs.show({ kind: "companion" })}
        />
      </header>
      {error && !status && <LoadFailure error={error} />}
      {status?.decided === false && (
        <div className="empty stack">
          <p>
            Your editor can tell Sidebench which files you work in, so that an agent can go on where
            you left off. Nothing is recorded until you switch it on.
          </p>
          <button className="button primary" data-panel-focus onClick={showConsent}>
            See what it would record
          </button>
        </div>
      )}
      {status?.decided && (
        <>
          <div className="panel-form">
            <CaptureControl status={status} />
            {status.capture !== "off" && <NextStep status={status} />}
            <div className="buttons">
              <button
                className="button grow"
                title={withShortcut("Episodes beside runs", "day")}
                onClick={() => showDay(tabs)}
              >
                Your day
              </button>
              <button
                className="button grow"
                title={withShortcut("The brief for going on", "brief")}
                onClick={() => tabs.show({ kind: "brief" })}
              >
                Where you left off
              </button>
            </div>
          </div>
          <EpisodeList />
        </>
      )}
    </>
  );
}

/** Says what the user must still set up before anything is recorded. */
function NextStep({ status }: { status: CompanionStatus }) {
  const { api, tabs } = useWorkspace();
  const { policy, error, isConfined } = usePolicy();
  const { unknown_apps: unknown, pairings } = status;
  const note =
    (error && !isConfined && "The policy cannot be read.") ||
    (unknown.length > 0 && `${count(unknown.length, "app")} reported without being allowed.`) ||
    (policy && whyNothingIsRecorded(status, policy, api.root));
  if (!note) return null;
  const needsEditor = policy && pairings.length === 0;
  return (
    <p className="muted">
      {note}{" "}
      <button
        className="link"
        onClick={needsEditor ? showConnect : () => tabs.show({ kind: "companion" })}
      >
        {needsEditor ? "Connect one…" : "Open the settings"}
      </button>
    </p>
  );
}
