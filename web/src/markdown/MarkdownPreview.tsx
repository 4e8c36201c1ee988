// Renders a Markdown file as it is typed. Its HTML stays text, and nothing is ever fetched for it.
import { ImageOff } from "lucide-react";
import { memo, type ComponentProps } from "react";
import Markdown from "react-markdown";
import remarkGfm from "remark-gfm";
import { useStore } from "zustand";
import type { OpenFile } from "../files/open-file";
import { useSettled } from "../lib/hooks";
import { reporting } from "../ui/Toasts";
import { useWorkspace } from "../workspace/context";
import { linkTarget } from "./links";

const TYPING_MS = 120;

export default function MarkdownPreview({ file }: { file: OpenFile }) {
  const path = useStore(file.store, (state) => state.path);
  const text = useSettled(
    useStore(file.store, () => file.text),
    TYPING_MS,
  );
  return (
    <article className="markdown" aria-label="Preview" tabIndex={0}>
      <Rendered path={path} source={text.toString()} />
    </article>
  );
}

const Rendered = memo(function Rendered({ path, source }: { path: string; source: string }) {
  return (
    <Markdown
      remarkPlugins={[remarkGfm]}
      components={{
        a: ({ href, children }) => (
          <Link from={path} href={href}>
            {children}
          </Link>
        ),
        img: ({ src, alt }) => (
          <span className="image" title={`Images are not loaded: ${src}`}>
            <ImageOff size={13} /> {alt || "image"}
          </span>
        ),
      }}
    >
      {source}
    </Markdown>
  );
});

function Link({ from, href = "", children }: ComponentProps<"a"> & { from: string }) {
  const { tabs } = useWorkspace();
  const target = linkTarget(from, href);
  if (!target) return <span>{children}</span>;
  return target.kind === "web" ? (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  ) : (
    <button role="link" title={target.path} onClick={() => reporting(tabs.open(target.path))}>
      {children}
    </button>
  );
}
