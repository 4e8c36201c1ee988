// Words an error that stays on screen, so that it does not call a daemon absent once that is back.
import { hasCode } from "@sidebench/client";
import { explain } from "@sidebench/client/display/words";
import { create } from "zustand";
import { WithCode } from "./Text";

/** Whether the daemon's events are arriving. */
export const useConnection = create(() => ({ isLive: false }));

export function Explanation({ error }: { error: unknown }) {
  const { isLive } = useConnection();
  return isLive && hasCode(error, "unreachable") ? (
    "The connection to the daemon was interrupted, and is back now."
  ) : (
    <WithCode text={explain(error)} />
  );
}
