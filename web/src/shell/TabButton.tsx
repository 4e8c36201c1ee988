// One tab in the strip: its name, its state and its close button.
import { readable } from "@sidebench/client/display/words";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { useStore } from "zustand";
import { labelOf, PresenceMarks } from "../features/presence/PresenceMarks";
import type { Mark } from "../features/presence/use-presence";
import { baseName } from "../shared/lib/paths";
import type { Tab } from "../shared/tabs/tab-kinds";
import { reportFailure } from "../shared/ui/Toasts";
import { useWorkspace } from "../shared/workspace/context";
import { closeTab } from "./close-tab";

interface TabButtonProps {
  tab: Tab;
  path?: string;
  /** The name of a tab that is not about one file. */
  name?: string;
  icon?: ReactNode;
  detail?: string;
  dirty?: boolean;
  warning?: string;
  marks?: Mark[];
}

export function TabButton(props: TabButtonProps) {
  const { tab, path = "", name = baseName(path), icon, detail, dirty, warning, marks = [] } = props;
  const { tabs } = useWorkspace();
  const active = useStore(tabs.store, ({ activeId }) => activeId === tab.id);
  const notes = [dirty && "unsaved", warning].filter(Boolean);
  const close = () => reportFailure(closeTab(tabs, tab));
  return (
    <div
      className={dirty ? "tab dirty" : "tab"}
      id={`tab-${tab.id}`}
      role="tab"
      aria-selected={active}
      aria-label={[name, detail, ...notes].filter(Boolean).join(", ")}
      aria-description={labelOf(marks) || undefined}
      title={[path || name, ...notes].join(", ")}
      tabIndex={active ? 0 : -1}
      onClick={() => tabs.activate(tab)}
      onAuxClick={({ button }) => button === 1 && close()}
    >
      {icon}
      <span className="clip">{readable(name)}</span>
      {detail && <span className="muted clip detail">{detail}</span>}
      <PresenceMarks marks={marks} />
      <span
        className="close"
        title="Close"
        onClick={(event) => {
          event.stopPropagation();
          close();
        }}
      >
        <X size={14} />
      </span>
    </div>
  );
}
