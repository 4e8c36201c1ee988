// Renders a Markdown file as it is typed.
import { findSection } from "@sidebench/components";
import Markdown from "@sidebench/components/Markdown";
import { useEffect, useRef } from "react";
import { useStore } from "zustand";
import { useDebounced } from "../../shared/lib/hooks";
import type { OpenFile } from "../../shared/open-files/open-file";

const TYPING_MS = 120;

export default function MarkdownPreview({ file }: { file: OpenFile }) {
  const path = useStore(file.store, (state) => state.path);
  const text = useDebounced(
    useStore(file.store, () => file.text),
    TYPING_MS,
  );
  const article = useRef<HTMLElement>(null);
  const section = useStore(file.store, (state) => state.section);
  useEffect(() => {
    if (section === null || !article.current) return;
    findSection(article.current, section)?.scrollIntoView();
    file.set({ section: null });
  }, [file, section]);
  return (
    <article ref={article} className="markdown preview" aria-label="Preview" tabIndex={0}>
      <Markdown path={path} source={text.toString()} />
    </article>
  );
}
