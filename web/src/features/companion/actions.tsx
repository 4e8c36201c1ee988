// Connecting, pairing and unpairing editors.
import type { Pairing } from "@sidebench/client";
import { refetchCompanion } from "../../shared/daemon/invalidation";
import { client } from "../../shared/daemon/login";
import { ask, showDialog } from "../../shared/ui/Dialogs";
import { CompanionDialog } from "./CompanionDialog";
import { ConnectForm } from "./ConnectForm";
import { PairForm } from "./PairForm";

export function showConnect(): void {
  // The status is refetched, because no event reports a newly installed editor.
  refetchCompanion();
  showDialog((close) => (
    <CompanionDialog title="Connect an editor" Content={ConnectForm} close={close} />
  ));
}

export function showPairing(): void {
  showDialog((close) => <CompanionDialog title="Pair by hand" Content={PairForm} close={close} />);
}

export async function unpair({ name }: Pairing, shownAs: string): Promise<void> {
  const answer = await ask({
    title: `Unpair ${shownAs}?`,
    detail: "Its credentials stop working at once. What it has reported stays in your history.",
    choices: ["Unpair"],
    danger: "Unpair",
  });
  if (answer) await client.call("companion::unpair", { name });
}
