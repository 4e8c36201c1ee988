// The attention panel: the items that need the user, most urgent first.
import type { AttentionItem } from "@sidebench/client";
import { kindLabel, stateLabel } from "@sidebench/client/display/attention";
import { readable } from "@sidebench/client/display/words";
import { Time } from "@sidebench/components";
import { BellRing, Eye } from "lucide-react";
import { useState } from "react";
import { baseName } from "../../shared/lib/paths";
import { IconButton } from "../../shared/ui/IconButton";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { RowList } from "../../shared/ui/RowList";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { actOnKey } from "./actions";
import { KindIcon } from "./KindIcon";
import { NOTIFY_TITLE, toggleNotifications, useNotificationsAreOn } from "./notifications";
import { useAttention } from "./use-attention";

export function AttentionPanel() {
  const { api, tabs } = useWorkspace();
  const [all, setAll] = useState(false);
  const { data, error } = useAttention({ all });
  const notifies = useNotificationsAreOn();
  const items = data?.items ?? [];
  return (
    <>
      <header className="panel-header">
        <h2>Attention</h2>
        <IconButton
          icon={BellRing}
          label={NOTIFY_TITLE}
          aria-pressed={notifies}
          onClick={() => reportFailure(toggleNotifications())}
        />
        <IconButton
          icon={Eye}
          label="Show hidden items"
          aria-pressed={all}
          onClick={() => setAll(!all)}
        />
      </header>
      {error && !data && <LoadFailure error={error} />}
      {data && items.length === 0 && (
        <p className="empty">
          Nothing needs you. Permission requests, questions, conflicts, dropped lines, destroyed
          files, failed runs and prompts from canvases appear here, and the browser tab's title
          counts them.
        </p>
      )}
      <RowList
        label="Attention"
        rows={items}
        rowHeight={46}
        keyOf={({ id }) => String(id)}
        attributesOf={({ state }) => ({ className: state === "open" ? "item" : "item muted" })}
        render={renderItem}
        onChoose={({ id }, options) => tabs.show({ kind: "attention", itemId: id }, options)}
        onKey={(item, event) => actOnKey(api.client, item, event)}
        takesPanelFocus
      />
      {items.length > 0 && (
        <footer className="key-hints">
          <kbd>A</kbd> acknowledge <kbd>R</kbd> resolve <kbd>S</kbd> snooze
        </footer>
      )}
    </>
  );
}

function renderItem(item: AttentionItem) {
  const { title, kind, path, paths, state, note, created_at: at } = item;
  const files = paths.length > 0 ? paths.map(baseName).join(", ") : path && baseName(path);
  const facts = [state === "open" ? kindLabel(kind) : stateLabel(item), note ?? files];
  return (
    <>
      <KindIcon item={item} />
      <div className="summary">
        <div>
          <span className="clip" title={title}>
            {readable(title)}
          </span>
        </div>
        <div className="muted">
          <span className="clip grow">{readable(facts.filter(Boolean).join(" · "))}</span>
          <Time at={at} />
        </div>
      </div>
    </>
  );
}
