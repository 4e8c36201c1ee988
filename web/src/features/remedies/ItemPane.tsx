// One attention item's tab: its remedy, its disposition and its history.
import type { AttentionItem } from "@sidebench/client";
import { kindLabel, stateLabel } from "@sidebench/client/display/attention";
import { authorOfRun } from "@sidebench/client/display/runs";
import { dayAndTime, fullTime, readable } from "@sidebench/client/display/words";
import { useQuery } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { authorStyle } from "../../shared/authors/authors";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useTabFocus } from "../../shared/workspace/tab-hooks";
import { useRun } from "../../shared/workspace/use-operation";
import { actionsOn, actOnKey } from "../attention/actions";
import { KindIcon } from "../attention/KindIcon";
import { useAttention } from "../attention/use-attention";
import { RunHost } from "../worktrees/RunHost";
import { Remedy } from "./Remedy";

export function ItemPane({ itemId }: { itemId: AttentionItem["id"] }) {
  const { data, error, isStale } = useAttention({ all: true });
  const [seen, setSeen] = useState<AttentionItem["id"]>();
  const item = data?.items.find(({ id }) => id === itemId);
  if (item && seen !== itemId) setSeen(itemId);
  if (item) return <Item key={item.id} item={item} />;
  if (error) return <LoadFailure error={error} />;
  // The item is not reported as gone from a cached list, which may be older than the item.
  if (!data || (isStale && seen !== itemId)) return null;
  return <NoLongerListed next={data.items.find(({ state }) => state === "open")} />;
}

function NoLongerListed({ next }: { next: AttentionItem | undefined }) {
  const { tabs } = useWorkspace();
  const button = useRef<HTMLButtonElement>(null);
  useTabFocus(() => button.current?.focus(), { takeIfLost: true });
  return (
    <div className="welcome">
      <p>This is settled.{!next && " Nothing else needs you."}</p>
      {next && (
        <button
          className="button wraps"
          ref={button}
          onClick={() => tabs.show({ kind: "attention", itemId: next.id })}
        >
          Next: {next.title}
        </button>
      )}
    </div>
  );
}

function Item({ item }: { item: AttentionItem }) {
  const { client } = useWorkspace().api;
  const run = useRun(item.run_id).data;
  const pane = useRef<HTMLDivElement>(null);
  useTabFocus(() => pane.current?.focus());
  return (
    <div
      className="sheet"
      style={run && authorStyle(authorOfRun(run))}
      tabIndex={-1}
      ref={pane}
      onKeyDown={(event) => actOnKey(client, item, event)}
    >
      <header>
        <p className="kind muted">
          <KindIcon item={item} /> {kindLabel(item.kind)} · {dayAndTime(item.created_at)}
        </p>
        <h2>{readable(item.title)}</h2>
      </header>
      <RunHost run={run}>
        <Remedy item={item} run={run} />
      </RunHost>
      <section className="standing" aria-label="Disposition">
        <p role="status" aria-label="State">
          <span className="muted">State:</span> <strong>{stateLabel(item)}</strong> {item.note}
        </p>
        <div className="buttons">
          {actionsOn(client, item).map(({ label, key, run }) => (
            <button
              key={key}
              className="button"
              title={key.toUpperCase()}
              onClick={() => {
                // The pane takes the focus first, because the action may remove this button.
                pane.current?.focus();
                reportFailure(run());
              }}
            >
              {label}
            </button>
          ))}
        </div>
        <History item={item} />
      </section>
    </div>
  );
}

function History({ item: { id } }: { item: AttentionItem }) {
  const { client } = useWorkspace().api;
  const { data } = useQuery({
    queryKey: ["attention::history", id],
    queryFn: ({ signal }) => client.call("attention::history", { item_id: id }, signal),
  });
  return (
    <ol className="history" aria-label="History">
      {data?.steps.toReversed().map((step) => (
        <li key={step.revision}>
          <time dateTime={step.at} title={fullTime(step.at)}>
            {dayAndTime(step.at)}
          </time>
          <span>
            {stateLabel(step)}
            {step.by && <span className="muted"> by {step.by}</span>}
            {step.note && `: ${step.note}`}
          </span>
        </li>
      ))}
    </ol>
  );
}
