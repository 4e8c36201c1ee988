// Holds a file's content as editor text for as long as the content stays the same.
import type { Text } from "@codemirror/state";
import { useMemo } from "react";
import { fromDisk } from "./text";

export function useText(content: string | undefined): Text | undefined {
  return useMemo(() => (content === undefined ? undefined : fromDisk(content)), [content]);
}
