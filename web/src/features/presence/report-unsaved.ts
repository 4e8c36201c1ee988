// Tells the daemon which of this window's files have unsaved text.
import { UnsavedReporter } from "@sidebench/client";
import { useEffect, useState } from "react";
import { create } from "zustand";
import { outlastingClient } from "../../shared/daemon/login";
import { useConnection } from "../../shared/ui/Explanation";
import { useWorkspace } from "../../shared/workspace/context";
import { useUnsavedPaths } from "../../shared/workspace/use-unsaved-paths";

/** The event that follows a report takes a quarter of a second, or more on a busy machine. */
const ECHO_MS = 2_000;

/**
 * The paths that presence may list as unsaved on this window's account. The daemon does not say
 * which editor it means, so a path stays here a little after its save, or its mark would flash.
 */
export const useOwnUnsaved = create<{ paths: ReadonlySet<string> }>(() => ({ paths: new Set() }));

/** This is a component so that nothing else is drawn again when a file becomes unsaved. */
export function ReportUnsaved(): null {
  const { api } = useWorkspace();
  const paths = useUnsavedPaths();
  const isLive = useConnection((connection) => connection.isLive);
  const [reporter] = useState(
    () =>
      new UnsavedReporter((request) =>
        // The last report is sent as the page closes.
        (request.paths.length === 0 ? outlastingClient : api.client).call("editor::unsaved", {
          root: api.root,
          ...request,
        }),
      ),
  );

  useEffect(() => {
    if (isLive) reporter.renew();
  }, [reporter, isLive]);

  useEffect(() => {
    const report = () => reporter.set(paths);
    const withdraw = () => reporter.withdraw();
    report();
    addEventListener("pagehide", withdraw);
    addEventListener("pageshow", report);
    useOwnUnsaved.setState((own) => ({ paths: new Set([...own.paths, ...paths]) }));
    const echo = setTimeout(() => useOwnUnsaved.setState({ paths: new Set(paths) }), ECHO_MS);
    return () => {
      clearTimeout(echo);
      removeEventListener("pagehide", withdraw);
      removeEventListener("pageshow", report);
    };
  }, [reporter, paths]);
  return null;
}
