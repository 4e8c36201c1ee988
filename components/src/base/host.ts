// What these components need from their host, which is the page or a VS Code webview.
import type { MessageOf } from "@sidebench/client";
import { createContext, use, type ComponentType } from "react";

export interface Host {
  root: string;
  /** `section` names a heading of a Markdown file. A host may ignore it. */
  openFile: (path: string, line?: number, section?: string) => void;
  /** Gives an image or a selection in Base64, or null if it is no longer kept. */
  readAttachment: (runId: string, attachmentId: string) => Promise<string | null>;
  /** The button that undoes a repair. */
  ReverseRepairButton: ComponentType<{ repair: MessageOf<"repair"> }>;
}

export const HostContext = createContext<Host | null>(null);

export function useHost(): Host {
  const host = use(HostContext);
  if (!host) throw new Error("This component needs a HostContext.");
  return host;
}
