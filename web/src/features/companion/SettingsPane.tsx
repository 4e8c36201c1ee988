// The companion's settings: recording, editors, the policy, and what the policy dropped.
import type { CompanionStatus } from "@sidebench/client";
import { count } from "@sidebench/client/display/words";
import { useCompanionStatus, usePolicy } from "../../shared/daemon/use-companion";
import { Sheet } from "../../shared/panes/Sheet";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { useWorkspace } from "../../shared/workspace/context";
import { showDeletion } from "../episodes/actions";
import { CaptureControl } from "./CaptureControl";
import { Pairings } from "./Pairings";
import { PolicyError } from "./PolicyError";
import { Apps, Rules, Sites, Workspaces } from "./PolicySettings";
import { dropsOf } from "./wording";

export function SettingsPane() {
  const { tabs } = useWorkspace();
  const { data: status, error } = useCompanionStatus();
  const { policy, isKnown, isConfined } = usePolicy();
  const mayManage = isKnown && !isConfined;
  return (
    <Sheet>
      <header className="buttons">
        <h2 className="grow">Companion</h2>
        <button className="link" onClick={() => tabs.show({ kind: "consent" })}>
          What is and is not recorded
        </button>
      </header>
      <ErrorMessage error={error} />
      {status && <CaptureControl status={status} />}
      {!error && <PolicyError />}
      {status && mayManage && <Pairings status={status} />}
      {status && policy && (
        <>
          <Apps apps={policy.apps} status={status} />
          <Workspaces policy={policy} />
          <Sites {...policy.origins} />
          <Rules rules={policy.rules} />
        </>
      )}
      {status && mayManage && <Counts status={status} />}
    </Sheet>
  );
}

function Counts({ status }: { status: CompanionStatus }) {
  const drops = dropsOf(status.dropped);
  return (
    <section className="standing" aria-label="Since the daemon started">
      <h3>Since the daemon started</h3>
      <p>
        {count(status.stored, "observation")} stored.{" "}
        {drops.length === 0 ? "None dropped." : "Dropped:"}
      </p>
      {drops.map(({ amount, why }) => (
        <p key={why} className="drop">
          <span>{amount.toLocaleString("en")}</span> <span className="muted">{why}</span>
        </p>
      ))}
      <div className="buttons">
        <button className="button" onClick={() => showDeletion()}>
          Delete history…
        </button>
      </div>
    </section>
  );
}
