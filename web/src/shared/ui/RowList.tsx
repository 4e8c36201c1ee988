// A virtualised list with keyboard navigation. Only the visible rows are rendered.
import { useVirtualizer } from "@tanstack/react-virtual";
import {
  useEffect,
  useId,
  useRef,
  useState,
  type ComponentProps,
  type KeyboardEvent,
  type ReactNode,
} from "react";

export interface RowListProps<Row> {
  label: string;
  role?: "listbox" | "tree";
  rows: Row[];
  rowHeight?: number;
  keyOf: (row: Row) => string;
  render: (row: Row) => ReactNode;
  attributesOf?: (row: Row) => ComponentProps<"div">;
  /** Called on a click or Enter. Space calls it with `focus` false, to look without leaving. */
  onChoose: (row: Row, options: { focus: boolean }) => void;
  /** Receives the keys that the list does not handle. */
  onKey?: (row: Row, event: KeyboardEvent) => void;
  /** The current row's key and its setter, for a parent that also moves it. */
  cursor?: [string | null, (key: string) => void];
  /** Called while the last row is in sight, to load more. */
  onEnd?: () => void;
  takesPanelFocus?: boolean;
}

const PAGE_ROWS = 15;

export function RowList<Row>(props: RowListProps<Row>) {
  const { label, role = "listbox", rows, rowHeight = 24, keyOf, render, onChoose } = props;
  const ownCursor = useState<string | null>(null);
  const [cursor, setCursor] = props.cursor ?? ownCursor;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 10,
  });

  // When the current row is removed, the row that takes its place becomes current.
  const found = rows.findIndex((row) => keyOf(row) === cursor);
  const [lastFound, setLastFound] = useState(0);
  if (found >= 0 && found !== lastFound) setLastFound(found);
  const index = found >= 0 ? found : Math.min(lastFound, rows.length - 1);

  const scrolledTo = useRef<string | null>(null);
  useEffect(() => {
    if (found < 0 || scrolledTo.current === cursor) return;
    scrolledTo.current = cursor;
    list.scrollToIndex(found);
  }, [list, cursor, found]);

  const { onEnd } = props;
  const atEnd = list.getVirtualItems().at(-1)?.index === rows.length - 1;
  useEffect(() => {
    if (atEnd) onEnd?.();
  }, [atEnd, onEnd]);

  function onKeyDown(event: KeyboardEvent) {
    const row = rows[index];
    if (row === undefined || event.ctrlKey || event.altKey || event.metaKey) return;
    const to = {
      ArrowDown: index + 1,
      ArrowUp: index - 1,
      PageDown: index + PAGE_ROWS,
      PageUp: index - PAGE_ROWS,
      Home: 0,
      End: rows.length,
    }[event.key];
    if (to !== undefined) {
      setCursor(keyOf(rows[Math.min(Math.max(to, 0), rows.length - 1)] ?? row));
    } else if (event.key === "Enter" || event.key === " ") {
      onChoose(row, { focus: event.key === "Enter" });
    } else {
      return props.onKey?.(row, event);
    }
    event.preventDefault();
  }

  return (
    <div
      className="rows"
      ref={scroller}
      role={role}
      aria-label={label}
      aria-activedescendant={index >= 0 ? `${id}-${index}` : undefined}
      tabIndex={0}
      data-panel-focus={props.takesPanelFocus}
      onKeyDown={onKeyDown}
    >
      <div role="presentation" style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map((item) => {
          const row = rows[item.index];
          if (row === undefined) return null;
          const { style, className = "", ...attributes } = props.attributesOf?.(row) ?? {};
          return (
            <div
              key={keyOf(row)}
              id={`${id}-${item.index}`}
              className={`row ${className} ${item.index === index ? "current" : ""}`}
              role={role === "tree" ? "treeitem" : "option"}
              aria-selected={item.index === found}
              style={{ top: item.start, height: item.size, ...style }}
              onClick={() => {
                setCursor(keyOf(row));
                onChoose(row, { focus: true });
              }}
              {...attributes}
            >
              {render(row)}
            </div>
          );
        })}
      </div>
    </div>
  );
}
