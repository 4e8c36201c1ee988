// What the palette offers for a query: files, commands, a line, runs or workspaces.
import type { ReplyOf, Run, WorkStates } from "@sidebench/client";
import {
  authorOfRun,
  filesWritten,
  nameOfRun,
  RUN_STATES,
  taskOfRun,
} from "@sidebench/client/display/runs";
import { count, explain, shortTime } from "@sidebench/client/display/words";
import { WorkTag } from "@sidebench/components";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { AuthorName } from "../shared/authors/AuthorName";
import { shortcutLabel } from "../shared/lib/shortcuts";
import { workspaceLink } from "../shared/lib/workspace-link";
import { goTo, type Place } from "../shared/open-files/places";
import type { Tabs } from "../shared/tabs/tabs";
import { PathLabel, type Span } from "../shared/ui/Text";
import { useWorkspace } from "../shared/workspace/context";
import { useDaemonStatus, useOperation } from "../shared/workspace/use-operation";
import { useWorkStates } from "../shared/workspace/use-work";
import type { Workspace } from "../shared/workspace/workspace";
import { commandsOf } from "./commands";
import { matchesWords, type FileQuery, type PaletteQuery } from "./palette-query";

export interface Choice {
  key: string;
  label: ReactNode;
  keys?: string;
  run: () => unknown;
}

interface PaletteResults {
  choices: Choice[];
  /** Shown when there are no choices. */
  hint: string;
  /** The choices still answer an earlier query. */
  stale?: boolean;
}

export function usePaletteResults(query: PaletteQuery): PaletteResults {
  const workspace = useWorkspace();
  const { tabs } = workspace;
  const workspaces = useDaemonStatus().data?.workspaces ?? [];
  const namesFiles = query.kind === "files" || (query.kind === "workspaces" && query.name !== "@");
  const found = useOperation(
    "editor::find",
    { query: namesFiles ? query.name : "", prefer_path: true },
    { enabled: namesFiles, keepPrevious: true },
  );
  const runs = useOperation("runs::list", { limit: 100 }, { enabled: query.kind === "runs" });
  const work = useWorkStates(query.kind === "runs" ? runs.data?.runs : []);

  switch (query.kind) {
    case "commands":
      return commandResults(workspace, query.words);
    case "runs":
      return runResults(tabs, query.words, runs, work);
    case "workspaces": {
      const roots = workspaces.map(({ root }) => root);
      const results = workspaceResults(roots, query.words);
      if (!namesFiles) return results;
      const { choices, stale } = fileResults(tabs, query, found);
      return { ...results, choices: [...results.choices, ...choices], stale };
    }
    case "line":
      return lineResults(tabs, query.place);
    case "files":
      return fileResults(tabs, query, found);
  }
}

function commandResults(workspace: Workspace, words: string[]): PaletteResults {
  const choices = commandsOf(workspace)
    .filter(({ title }) => matchesWords(title, words))
    .map(({ title, id, run }) => ({
      key: title,
      label: title,
      keys: id && shortcutLabel(id),
      run,
    }));
  return { choices, hint: "No command matches." };
}

function runResults(
  tabs: Tabs,
  words: string[],
  runs: UseQueryResult<ReplyOf<"runs::list">>,
  work: WorkStates,
): PaletteResults {
  const choices = (runs.data?.runs ?? [])
    .filter((run) => matchesWords(`${nameOfRun(run)} ${run.title}`, words))
    .map((run) => ({
      key: run.id,
      label: <RunLabel run={run} work={work[run.id]} />,
      run: () => tabs.show({ kind: "review", runId: run.id }),
    }));
  const none = `No run matches. Start one with ${shortcutLabel("launch")}.`;
  return { choices, hint: runs.error ? explain(runs.error) : none, stale: runs.isFetching };
}

function workspaceResults(roots: string[], words: string[]): PaletteResults {
  const choices = roots
    .filter((root) => matchesWords(root, words))
    .map((root) => ({
      key: root,
      label: <PathLabel path={root} />,
      run: () => location.assign(workspaceLink(root)),
    }));
  return {
    choices,
    hint: "No open workspace matches. Run “sidebench open” in a folder to add it.",
  };
}

function lineResults(tabs: Tabs, place: Place | undefined): PaletteResults {
  const { active } = tabs;
  if (active?.kind !== "file") return { choices: [], hint: "Open a file first." };
  const hint = `Type a line number from 1 to ${active.file.text.lines}.`;
  if (!place) return { choices: [], hint };
  const choice = {
    key: "line",
    label: `Go to line ${place.line}`,
    run: () => {
      goTo(active.file, place);
      tabs.activate(active);
    },
  };
  return { choices: [choice], hint };
}

/** With no name typed, the open files come first. */
function fileResults(
  tabs: Tabs,
  { name, place }: FileQuery,
  found: UseQueryResult<ReplyOf<"editor::find">>,
): PaletteResults {
  const open = name === "" ? tabs.files.map((file) => file.state.path) : [];
  const files: { path: string; spans?: Span[] }[] = open.map((path) => ({ path }));
  for (const { path, positions } of found.data?.matches ?? []) {
    if (!open.includes(path)) files.push({ path, spans: spansOf(positions) });
  }
  return {
    choices: files.map(({ path, spans }) => ({
      key: path,
      label: <PathLabel path={path} spans={spans} />,
      run: () => tabs.open(path, { place }),
    })),
    hint: found.error ? explain(found.error) : "No file matches.",
    stale: found.isPending || found.isPlaceholderData || found.isFetching,
  };
}

function RunLabel({ run, work }: { run: Run; work: Run["work"] }) {
  const written = filesWritten(run);
  return (
    <span className="clip">
      <AuthorName author={authorOfRun(run)} /> {taskOfRun(run)}{" "}
      <span className="muted">
        {RUN_STATES[run.status]} · {shortTime(run.created_at)} · changed {count(written, "file")}
      </span>{" "}
      <WorkTag work={work} />
    </span>
  );
}

function spansOf(positions: number[]): Span[] {
  return positions.toSorted((a, b) => a - b).map((start) => ({ start, end: start + 1 }));
}
