// Compares two whole texts: side by side where there is room, and in one column otherwise.
import { MergeView, unifiedMergeView } from "@codemirror/merge";
import { EditorState, type Text } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { useLayoutEffect, useRef } from "react";
import { useGrammar } from "../editor/languages";
import { textView } from "../editor/setup";
import { useMediaQuery } from "../lib/hooks";
import { useTabFocus } from "../workspace/tab-hooks";

const LOOK = {
  gutter: false,
  collapseUnchanged: { margin: 3, minSize: 6 },
  diffConfig: { scanLimit: 20_000, timeout: 300 },
};

export function TextDiff({ path, before, after }: { path: string; before: Text; after: Text }) {
  const parent = useRef<HTMLDivElement>(null);
  const scrollTop = useRef(0);
  const grammar = useGrammar(path);
  const wide = useMediaQuery("(min-width: 1100px)");
  useTabFocus(() => parent.current?.focus());

  useLayoutEffect(() => {
    const element = parent.current;
    if (!element) return;
    const side = (label: string) => [
      textView(),
      grammar,
      EditorState.readOnly.of(true),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label }),
    ];
    const unified = unifiedMergeView({ original: before, mergeControls: false, ...LOOK });
    const view = wide
      ? new MergeView({
          a: { doc: before, extensions: side("Before") },
          b: { doc: after, extensions: side("After") },
          parent: element,
          ...LOOK,
        })
      : new EditorView({ doc: after, extensions: [side("Diff"), unified], parent: element });
    // The views are rebuilt when the file changes, which should not lose the reader's place.
    element.scrollTop = scrollTop.current;
    return () => {
      scrollTop.current = element.scrollTop;
      view.destroy();
    };
  }, [before, after, grammar, wide]);

  return <div className="text-diff" tabIndex={-1} ref={parent} />;
}
