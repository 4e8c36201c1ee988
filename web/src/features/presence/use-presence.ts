// Reads presence once, keeps it current from the events, and gives the marks of a file or folder.
import type { EventData, PresentAuthor } from "@sidebench/client";
import { useQueries, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { queries, refetch } from "../../shared/daemon/queries";
import { useConnection } from "../../shared/ui/Explanation";
import { useWorkspace } from "../../shared/workspace/context";
import { byFolder, describe, withFiles, withoutOwn, type Presence } from "./presence";
import { useOwnUnsaved } from "./report-unsaved";

export interface Mark {
  author: PresentAuthor;
  label: string;
}

const KEY = ["editor::presence"];
const NOBODY: Presence = new Map();

export function onPresence({ files, truncated }: EventData<"editor::presence">): void {
  const state = queries.getQueryState<Presence>(KEY);
  if (!state) return;
  // An answer that is due or on its way may be older or newer than the event.
  if (truncated || !state.data || state.isInvalidated || state.fetchStatus !== "idle") {
    refetch("editor::presence");
  } else {
    queries.setQueryData(KEY, withFiles(state.data, files));
  }
}

/** A run gets its title with its first prompt, which may come after its first file. */
export function onRunTitle({ id, title }: EventData<"runs::updated">): void {
  queries.setQueryData<string>(["run-title", id], (known) => known && title);
}

export function useTreeMarks(): (row: { kind: string; path: string; open: boolean }) => Mark[] {
  const files = usePresence((all) => all) ?? NOBODY;
  const own = useOwnUnsaved(({ paths }) => paths);
  const folders = useMemo(() => byFolder(files, own), [files, own]);
  const runIds = useMemo(() => runsAmong([...files.values()].flat()), [files]);
  const marksOf = useMarks(runIds);
  return ({ kind, path, open }) =>
    kind === "folder"
      ? marksOf(open ? [] : (folders.get(path) ?? []), "folder")
      : marksOf(withoutOwn(files.get(path) ?? [], own.has(path)), "file");
}

export function useFileMarks(path: string): Mark[] {
  const authors = usePresence((all) => all.get(path)) ?? [];
  const isUnsavedHere = useOwnUnsaved(({ paths }) => paths.has(path));
  return useMarks(runsAmong(authors))(withoutOwn(authors, isUnsavedHere), "file");
}

/** Gives nothing while the daemon is out of reach, since nobody is known to be at work then. */
function usePresence<Part>(select: (presence: Presence) => Part): Part | undefined {
  const { api } = useWorkspace();
  const { isLive } = useConnection();
  const { data } = useQuery({
    queryKey: KEY,
    queryFn: async ({ signal }) =>
      withFiles(NOBODY, (await api.call("editor::presence", {}, signal)).files),
    select,
  });
  return isLive ? data : undefined;
}

function useMarks(runIds: string[]) {
  const { client } = useWorkspace().api;
  // `useRun` would read each run again, with all its files, on every change to the workspace.
  const titles = useQueries({
    queries: runIds.map((run_id) => ({
      queryKey: ["run-title", run_id],
      queryFn: async () => (await client.call("runs::get", { run_id })).title,
    })),
    combine: (results) => results.map(({ data }) => data),
  });
  return (authors: PresentAuthor[], where: "file" | "folder"): Mark[] =>
    authors.map((author) => {
      const title = titles[runIds.indexOf(author.run_id ?? "")];
      return { author, label: describe(author, title, where) };
    });
}

function runsAmong(authors: PresentAuthor[]): string[] {
  return [...new Set(authors.flatMap(({ run_id }) => run_id ?? []))];
}
