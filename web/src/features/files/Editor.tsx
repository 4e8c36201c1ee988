// Shows an open file in CodeMirror.
import { EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useLayoutEffect, useRef } from "react";
import { useStore } from "zustand";
import { onAuthorClick, setBlame } from "../../shared/editor/author-gutter";
import { setCommitted } from "../../shared/editor/git-gutter";
import { useGrammar } from "../../shared/editor/languages";
import { settings } from "../../shared/editor/setup";
import { fromDisk } from "../../shared/editor/text";
import type { OpenFile } from "../../shared/open-files/open-file";
import { useWorkspace } from "../../shared/workspace/context";
import { usePreferences } from "../../shared/workspace/preferences";
import { useTabFocus } from "../../shared/workspace/tab-hooks";
import { useOperation } from "../../shared/workspace/use-operation";
import { useGitStatus } from "../git/status";
import { showHistory } from "../journal/actions";
import { whyHover } from "./why-hover";

export function Editor({ file }: { file: OpenFile }) {
  const parent = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    const state = file.state.editor;
    if (!parent.current || !state) return;
    const view = new EditorView({
      state,
      parent: parent.current,
      scrollTo: file.scroll,
      dispatchTransactions: (transactions) => file.apply(transactions),
    });
    file.view = view;
    return () => {
      file.scroll = view.scrollSnapshot();
      file.view = null;
      view.destroy();
    };
  }, [file]);

  useSettings(file);
  useCommittedText(file);
  useBlame(file);
  useTabFocus(() => file.view?.focus());
  return <div className="editor" ref={parent} />;
}

function useSettings(file: OpenFile): void {
  const { api, tabs } = useWorkspace();
  const path = useStore(file.store, (state) => state.path);
  const locked = useStore(
    file.store,
    ({ format, dirty }) => !dirty && format !== null && (format.read_only || format.truncated),
  );
  const previewing = useStore(file.store, (state) => state.previewing);
  const wrap = usePreferences((preferences) => preferences.wrap) || previewing;
  const grammar = useGrammar(path);

  useLayoutEffect(() => {
    file.dispatch({
      effects: settings.reconfigure([
        grammar,
        EditorState.readOnly.of(locked),
        EditorView.contentAttributes.of({ "aria-label": `Text of ${path}` }),
        onAuthorClick.of((lines) => showHistory(tabs, file, lines)),
        whyHover(api, file),
        wrap ? EditorView.lineWrapping : [],
      ]),
    });
  }, [api, tabs, file, path, grammar, locked, wrap]);
}

function useCommittedText(file: OpenFile): void {
  const path = useStore(file.store, (state) => state.format?.target ?? state.path);
  const whole = useStore(file.store, (state) => state.format?.truncated === false);
  const { status } = useGitStatus();
  const renamedFrom = status?.entries.find((entry) => entry.path === path)?.renamed_from;
  const enabled = whole && Boolean(status?.head);
  const { data } = useOperation("editor::git::show", { path: renamedFrom ?? path }, { enabled });
  const committed = enabled && data?.exists ? data.content : null;

  useEffect(() => {
    file.dispatch({ effects: setCommitted.of(committed === null ? null : fromDisk(committed)) });
  }, [file, committed]);
}

function useBlame(file: OpenFile): void {
  const path = useStore(file.store, (state) => state.format?.target ?? state.path);
  const enabled = useStore(file.store, (state) => state.format?.truncated === false);
  const { version, text } = useStore(file.store, (state) => state.base);
  const { data } = useOperation("journal::blame", { path }, { enabled });
  const ranges = data?.version === version ? data.ranges : undefined;
  const hasOldLines = ranges?.some(({ author }) => !author) ?? false;
  const old = useLineCommits(path, version, hasOldLines);

  useEffect(() => {
    const authored = ranges?.filter(({ author }) => author);
    const blame = authored && { text, ranges: [...(old ?? []), ...authored] };
    file.dispatch({ effects: setBlame.of({ base: text, blame }) });
  }, [file, ranges, old, text]);
}

/** Git's blame is slow, so it follows the journal's, and only once for each text and HEAD. */
function useLineCommits(path: string, version: string | null, enabled: boolean) {
  const { api } = useWorkspace();
  const head = useGitStatus().status?.head?.sha;
  return useQuery({
    queryKey: ["line-commits", path, version, head],
    async queryFn({ signal }) {
      const blame = await api.call("journal::blame", { path, commits: true }, signal);
      if (blame.version !== version) throw new Error("The file has changed meanwhile.");
      return blame.ranges.filter(({ commit }) => commit);
    },
    enabled: enabled && head !== undefined,
  }).data;
}
