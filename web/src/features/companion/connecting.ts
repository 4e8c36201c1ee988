// Install and connect, from the click until the editor has claimed its credentials or missed them.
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

/** Outside any component, because an installation outlasts its dialog and its tab. */
export const useConnecting = create(() => ({
  inProgress: null as (Connection & { since: number }) | null,
  last: null as Connection | null,
  failure: null as string | null,
}));

/** What another try starts from. */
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
    // First, so that consent stays as it was if the editor refuses the extension.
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

/** Says how each hand-over ends, since one that expires only drops out of the list. */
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
