// Renders untrusted Markdown. Its HTML stays text, and it loads no images.
import { ImageOff } from "lucide-react";
import { memo, type ComponentProps, type MouseEvent } from "react";
import ReactMarkdown from "react-markdown";
import remarkGfm from "remark-gfm";
import { useHost } from "../base/host";
import { linkTarget } from "./links";
import { findSection } from "./sections";

interface Props {
  source: string;
  /** The file that relative links start from. Without one they start from the workspace's root. */
  path?: string;
}

export default memo(function Markdown({ source, path = "" }: Props) {
  return (
    <ReactMarkdown
      remarkPlugins={[remarkGfm]}
      // The default takes `a.py:40` for a protocol and drops it. `Link` decides what is safe.
      urlTransform={(url) => url}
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
    </ReactMarkdown>
  );
});

function Link({ from, href = "", children }: ComponentProps<"a"> & { from: string }) {
  const { root, openFile } = useHost();
  // Agents name files by their absolute paths.
  const address = href.replace(/^file:\/\//, "");
  const link = address.startsWith(`${root}/`) ? address.slice(root.length) : href;
  const target = linkTarget(from, link);
  switch (target?.kind) {
    case undefined:
      return <span>{children}</span>;
    case "web":
      return (
        <a href={href} title={href} target="_blank" rel="noopener noreferrer">
          {children}
        </a>
      );
    case "section":
      return (
        <button role="link" title={href} onClick={(event) => scrollToSection(event, target.name)}>
          {children}
        </button>
      );
    case "file": {
      const { path, line, section } = target;
      const title = line ? `${path}:${line}` : path;
      return (
        <button role="link" title={title} onClick={() => openFile(path, line, section)}>
          {children}
        </button>
      );
    }
  }
}

function scrollToSection({ currentTarget }: MouseEvent, name: string): void {
  const markdown = currentTarget.closest(".markdown");
  if (markdown) findSection(markdown, name)?.scrollIntoView();
}
