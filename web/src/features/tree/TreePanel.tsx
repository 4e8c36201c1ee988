// The file tree.
import { explain } from "@sidebench/client/display/words";
import {
  ChevronDown,
  ChevronRight,
  ChevronsDownUp,
  File,
  FilePlus,
  FileSymlink,
  FolderPlus,
  type LucideIcon,
} from "lucide-react";
import { useEffect, useMemo, type KeyboardEvent, type MouseEvent } from "react";
import { baseName, parentOf } from "../../shared/lib/paths";
import { IconButton } from "../../shared/ui/IconButton";
import { openMenu, type MenuItem } from "../../shared/ui/Menus";
import { RowList } from "../../shared/ui/RowList";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { openPalette } from "../../shared/workspace/layout";
import { useActiveFile } from "../../shared/workspace/tab-hooks";
import { useOperation } from "../../shared/workspace/use-operation";
import type { Workspace } from "../../shared/workspace/workspace";
import { STATE_LETTERS, statesByPath } from "../git/states";
import { useGitStatus } from "../git/status";
import { labelOf, PresenceMarks } from "../presence/PresenceMarks";
import { useTreeMarks } from "../presence/use-presence";
import { createEntry, renameEntry, setFolders, useTreeCursor } from "./actions";
import { deleteEntry } from "./DeleteDialog";
import { rowsOf, type TreeRow } from "./rows";

function setCursor(path: string): void {
  useTreeCursor.setState({ path });
}

function folderOf(row: TreeRow | undefined): string {
  return row?.kind === "folder" ? row.path : parentOf(row?.path ?? "");
}

export function TreePanel() {
  const workspace = useWorkspace();
  const { data, error } = useOperation("editor::tree", { max_depth: 1, follow_expanded: true });
  const { status } = useGitStatus();
  const cursor = useTreeCursor((state) => state.path);
  const activePath = useActiveFile((file) => file.path);
  const rows = useMemo(() => (data ? rowsOf(data.tree, new Set(data.expanded)) : []), [data]);
  const states = useMemo(() => statesByPath(status?.entries ?? []), [status]);
  const marksOf = useTreeMarks();
  const folder = folderOf(rows.find((row) => row.path === cursor));

  useEffect(() => {
    if (activePath !== undefined) setCursor(activePath);
  }, [activePath]);

  function choose({ kind, path, open }: TreeRow, options = { focus: true }) {
    if (kind === "cut") openPalette(path.replace(/^\//, ""));
    else if (kind !== "folder") reportFailure(workspace.tabs.open(path, options));
    else reportFailure(setFolders(workspace, open ? { collapse: [path] } : { expand: [path] }));
  }

  function onKey(row: TreeRow, event: KeyboardEvent) {
    const { key } = event;
    const at = rows.indexOf(row);
    if (row.kind === "cut") return;
    if (key === "ArrowRight" && row.open) {
      setCursor(rows[at + 1]?.path ?? row.path);
    } else if (key === "ArrowRight" && row.kind === "folder") {
      choose(row);
    } else if (key === "ArrowLeft" && row.open) {
      choose(row);
    } else if (key === "ArrowLeft") {
      setCursor(parentOf(row.path) || row.path);
    } else if (key === "F2") {
      reportFailure(renameEntry(workspace, row.path));
    } else if (key === "Delete") {
      deleteEntry(row.path, row.kind);
    } else if (key === "ContextMenu" || (key === "F10" && event.shiftKey)) {
      const box = event.currentTarget.querySelector(".current")?.getBoundingClientRect();
      openMenu({ x: (box?.left ?? 0) + 40, y: box?.bottom ?? 0, items: menuOf(workspace, row) });
    } else if (key.length === 1) {
      setCursor((nextStartingWith(key, rows, at) ?? row).path);
    } else {
      return;
    }
    event.preventDefault();
  }

  const attributesOf = (row: TreeRow) => ({
    "aria-label": row.name,
    "aria-level": row.depth + 1,
    "aria-expanded": row.kind === "folder" ? row.open : undefined,
    "aria-description":
      [states.get(row.path), labelOf(marksOf(row))].filter(Boolean).join(", ") || undefined,
    title: row.path,
    className: row.ignored ? "ignored" : `git-${states.get(row.path) ?? "unchanged"}-text`,
    style: { paddingLeft: 8 + row.depth * 14 },
    onContextMenu: (event: MouseEvent) => {
      if (row.kind === "cut") return;
      event.preventDefault();
      setCursor(row.path);
      openMenu({ x: event.clientX, y: event.clientY, items: menuOf(workspace, row) });
    },
  });

  function render(row: TreeRow) {
    const state = states.get(row.path);
    const Icon = iconOf(row);
    return (
      <>
        <Icon size={14} strokeWidth={1.75} className="faint" />
        <span className="clip grow">{row.name}</span>
        <PresenceMarks marks={marksOf(row)} />
        {state && (
          <span className="letter">{row.kind === "folder" ? "•" : STATE_LETTERS[state]}</span>
        )}
      </>
    );
  }

  return (
    <>
      <header className="panel-header">
        <h2 className="clip">
          <button
            title={`${workspace.api.root}: switch workspace`}
            onClick={() => openPalette("@")}
          >
            {baseName(workspace.api.root) || "/"}
          </button>
        </h2>
        <IconButton
          icon={FilePlus}
          label="New file"
          onClick={() => reportFailure(createEntry(workspace, "file", folder))}
        />
        <IconButton
          icon={FolderPlus}
          label="New folder"
          onClick={() => reportFailure(createEntry(workspace, "folder", folder))}
        />
        <IconButton
          icon={ChevronsDownUp}
          label="Collapse all folders"
          onClick={() => reportFailure(setFolders(workspace, { collapse: data?.expanded }))}
        />
      </header>
      {error && !data && <p className="empty">{explain(error)}</p>}
      {data && rows.length === 0 && (
        <p className="empty">This folder is empty. Create a file with the button above.</p>
      )}
      <RowList
        label="Files"
        role="tree"
        rows={rows}
        keyOf={(row) => row.path}
        cursor={[cursor, setCursor]}
        takesPanelFocus
        {...{ render, attributesOf, onKey }}
        onChoose={choose}
      />
    </>
  );
}

function menuOf(workspace: Workspace, row: TreeRow): MenuItem[] {
  return [
    { label: "New file…", run: () => createEntry(workspace, "file", folderOf(row)) },
    { label: "New folder…", run: () => createEntry(workspace, "folder", folderOf(row)) },
    { label: "Copy the path", run: () => navigator.clipboard.writeText(row.path) },
    ...(row.kind === "file"
      ? [{ label: "History", run: () => workspace.tabs.show({ kind: "history", path: row.path }) }]
      : []),
    { label: "Rename or move…", keys: "F2", run: () => renameEntry(workspace, row.path) },
    { label: "Delete…", keys: "Del", run: () => deleteEntry(row.path, row.kind) },
  ];
}

function iconOf({ kind, open, symlink }: TreeRow): LucideIcon {
  if (kind === "folder") return open ? ChevronDown : ChevronRight;
  return symlink ? FileSymlink : File;
}

/** The first row after `at` whose name starts with `letter`. The search wraps around. */
function nextStartingWith(letter: string, rows: TreeRow[], at: number): TreeRow | undefined {
  const others = [...rows.slice(at + 1), ...rows.slice(0, at)];
  return others.find(({ name }) => name.toLowerCase().startsWith(letter.toLowerCase()));
}
