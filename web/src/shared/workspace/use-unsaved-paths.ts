// The paths of the files that have unsaved text, as it is typed and saved.
import { useCallback, useSyncExternalStore } from "react";
import { useStore } from "zustand";
import { useShallow } from "zustand/react/shallow";
import type { OpenFile } from "../open-files/open-file";
import { useWorkspace } from "./context";

export function useUnsavedPaths(): string[] {
  const { tabs } = useWorkspace();
  const files = useStore(
    tabs.store,
    useShallow(() => tabs.files),
  );
  const subscribe = useCallback(
    (notify: () => void) => {
      const stops = files.map((file) => file.store.subscribe(notify));
      return () => {
        for (const stop of stops) stop();
      };
    },
    [files],
  );
  const select = useShallow(unsavedPaths);
  return useSyncExternalStore(subscribe, () => select(files));
}

function unsavedPaths(files: OpenFile[]): string[] {
  return files.filter(({ state }) => state.dirty).map(({ state }) => state.path);
}
