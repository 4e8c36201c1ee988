// Opens the launch form.
import type { DefinitionId } from "@sidebench/client/display/definitions";
import { refetchDefinitions } from "../../shared/daemon/invalidation";
import { writeStored } from "../../shared/lib/stored";
import { showDialog } from "../../shared/ui/Dialogs";
import { LaunchDialog } from "./LaunchDialog";

type LaunchPreset = Partial<DefinitionId> & { unsavedPrompt?: string };

/** Opens the form on an agent or a playbook: the one named, or else the last one chosen. */
export function showLaunch({ kind, name, unsavedPrompt }: LaunchPreset = {}): void {
  const initial = kind === "playbook" ? kind : "agent";
  if (name) writeStored(initial, name);
  // The list is refetched, because no event reports a newly installed agent.
  refetchDefinitions();
  showDialog((close) => (
    <LaunchDialog initial={initial} unsavedPrompt={unsavedPrompt} close={close} />
  ));
}
