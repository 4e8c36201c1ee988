// Tracks "Install and connect", from the click until the editor claims its credentials or they
// expire.
import type { KnownEditor, RequestOf } from "@sidebench/client";
import { explain } from "@sidebench/client/display/words";
import { useEffect, useRef } from "react";
import { create } from "zustand";
import { refetchCompanion } from "../../shared/daemon/invalidation";
import { useCompanionStatus } from "../../shared/daemon/use-companion";
import { toast } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import type { Workspace } from "../../shared/workspace/workspace";
import { editPolicy, switchOn } from "./consent";
import { allowApp, type RecordingScope } from "./policy";
import { endedHandOvers, nameOfPairing } from "./wording";

export interface Connection {
  editor: KnownEditor;
  access: NonNullable<RequestOf<"companion::connect">["access"]>;
  install: boolean;
  /** Whether to allow the editor's app. */
  record: boolean;
  /** Set if this also switches recording on. */
  scope?: RecordingScope;
}

/** This state is global, because an installation outlasts its dialog and its tab. */
export const useConnecting = create(() => ({
  inProgress: null as (Connection & { since: number }) | null,
  last: null as Connection | null,
  failure: null as string | null,
}));

/** The choices of the last connection if it failed, to prefill a retry. */
export function failedConnection(): Connection | null {
  const { last, failure } = useConnecting.getState();
  return failure === null ? null : last;
}

export async function connect(workspace: Workspace, connection: Connection): Promise<void> {
  const { editor, access, install, record, scope } = connection;
  const { client, root } = workspace.api;
  useConnecting.setState({
    inProgress: { ...connection, since: Date.now() },
    last: connection,
    failure: null,
  });
  try {
    const operation = install ? "companion::install" : "companion::connect";
    // The editor is connected before consent changes, so that a failed install leaves consent as it
    // was.
    const { app_id } = await client.call(operation, { editor: editor.editor, access });
    if (record) await editPolicy(allowApp(app_id));
    if (scope) await switchOn(scope, root);
  } catch (error) {
    fail(workspace, explain(error));
  }
  useConnecting.setState({ inProgress: null });
  refetchCompanion();
}

function fail({ tabs }: Workspace, failure: string): void {
  useConnecting.setState({ failure });
  if (tabs.active?.kind !== "companion") toast(failure, "error");
}

/**
 * Shows a notice when a hand-over ends. Without it, an expired one would just vanish from the list.
 */
export function useHandOverNotices(): void {
  const workspace = useWorkspace();
  const status = useCompanionStatus().data;
  const last = useRef(status);
  useEffect(() => {
    const before = last.current;
    last.current = status;
    if (!before || !status) return;
    const ended = endedHandOvers(before.pairings, status.pairings, Date.now());
    for (const { pairing, claimed } of ended) {
      const name = nameOfPairing(pairing, status);
      if (claimed) {
        toast(`${name} is connected.`);
      } else {
        fail(
          workspace,
          `${name} did not connect within five minutes, so its credentials expired. Open it, or reload its window, and try again.`,
        );
      }
    }
  }, [workspace, status]);
}
