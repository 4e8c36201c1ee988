// What is and is not recorded and, while recording is off, the choice to switch it on.
import type { CompanionPolicy } from "@sidebench/client";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useCompanionStatus, usePolicy } from "../../shared/daemon/use-companion";
import { Sheet } from "../../shared/panes/Sheet";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { useWorkspace } from "../../shared/workspace/context";
import { CaptureControl } from "./CaptureControl";
import { setCapture, switchOn } from "./consent";
import { suggestedScope } from "./policy";
import { PolicyError } from "./PolicyError";
import { PrivacySummary } from "./PrivacySummary";
import { ScopeChoice } from "./ScopeChoice";

export function ConsentPane() {
  const { data: status, error } = useCompanionStatus();
  const { policy } = usePolicy();
  const isOff = status?.capture === "off";
  return (
    <Sheet>
      <header>
        <p className="kind muted">Companion</p>
        <h2>{isOff ? "Record where you work?" : "What is recorded"}</h2>
      </header>
      <p>
        Your editor can tell Sidebench where you are working, so that you can look back on your day
        and an agent can go on where you left off.
      </p>
      <PrivacySummary />
      <ErrorMessage error={error} />
      <PolicyError />
      {isOff && policy && <Decision policy={policy} />}
      {status && !isOff && <CaptureControl status={status} />}
    </Sheet>
  );
}

function Decision({ policy }: { policy: CompanionPolicy }) {
  const { api, tabs } = useWorkspace();
  const [scope, setScope] = useState(suggestedScope(policy, api.root));
  const deciding = useMutation({
    mutationFn: async (agreed: boolean) => {
      await (agreed ? switchOn(scope, api.root) : setCapture("off"));
      const tab = tabs.all.find(({ kind }) => kind === "consent");
      if (tab) await tabs.close(tab);
      // The settings tab has the next step, which is to connect an editor.
      if (agreed) tabs.show({ kind: "companion" });
    },
  });
  const { isPending, mutate: decide } = deciding;
  return (
    <>
      <ScopeChoice policy={policy} value={scope} onChange={setScope} />
      <ErrorMessage error={deciding.error} />
      <div className="buttons">
        <button className="button primary" disabled={isPending} onClick={() => decide(true)}>
          Switch recording on
        </button>
        <button className="button" disabled={isPending} onClick={() => decide(false)}>
          Not now
        </button>
      </div>
    </>
  );
}
