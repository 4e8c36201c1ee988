// What a transcript needs of the place that shows it: this page, or a webview in VS Code.
import type { MessageOf } from "@sidebench/client";
import { createContext, use, type ComponentType } from "react";

export interface Host {
  root: string;
  openFile: (path: string, line?: number) => void;
  /** The control that takes a repair back. */
  ReverseRepairButton: ComponentType<{ repair: MessageOf<"repair"> }>;
}

export const HostContext = createContext<Host | null>(null);

export function useHost(): Host {
  const host = use(HostContext);
  if (!host) throw new Error("This component needs a HostContext.");
  return host;
}
