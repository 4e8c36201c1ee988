// Says when the page has lost the daemon, its sign-in or its workspace.
import { useStore } from "zustand";
import { useDebounced } from "../shared/lib/hooks";
import { Banner } from "../shared/ui/Banner";
import { reportFailure } from "../shared/ui/Toasts";
import { useWorkspace } from "../shared/workspace/context";
import { useDaemonStatus } from "../shared/workspace/use-operation";
import type { EventRouter } from "./event-router";

/** How long the connection must be down before a banner shows. A daemon restart takes less. */
const OUTAGE_MS = 5_000;

export function WorkspaceBanners({ events }: { events: EventRouter }) {
  const { api } = useWorkspace();
  const { stream, closed } = useStore(events.status);
  const open = useDaemonStatus().data?.workspaces.some(({ root }) => root === api.root);
  const lasting = useDebounced(stream, OUTAGE_MS) === stream;

  if (stream === "reconnecting" && lasting) {
    return (
      <Banner tone="info">
        The daemon does not answer. If it has stopped, run <code>sidebench open</code> to start it.
      </Banner>
    );
  }
  if (stream === "unauthenticated") {
    return (
      <Banner tone="error">
        This browser is no longer signed in. Run <code>sidebench open</code> to sign in again.
      </Banner>
    );
  }
  if (!closed && open !== false) return null;
  const reopen = () => reportFailure(api.call("editor::workspace::open", {}));
  return (
    <Banner tone="warning" actions={{ "Open it again": reopen }}>
      This workspace was closed, so the page no longer follows it.
    </Banner>
  );
}
