// The line under the tabs: which file a pane is about, and the pane's tools.
import { readable } from "@sidebench/client/display/words";
import type { ReactNode } from "react";
import { baseName, parentOf } from "../lib/paths";

interface Props {
  path: string;
  note?: ReactNode;
  children?: ReactNode;
}

export function PaneHeader({ path: given, note, children }: Props) {
  const path = readable(given);
  const folder = parentOf(path);
  return (
    <header className="pane-header">
      <span className="clip" title={path}>
        {folder && <span className="muted">{folder}/</span>}
        {baseName(path)}
      </span>
      {note && <span className="muted clip">{note}</span>}
      <span className="spacer" />
      {children}
    </header>
  );
}
