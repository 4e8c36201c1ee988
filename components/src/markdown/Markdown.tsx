// Renders untrusted Markdown. Its HTML stays text, and it loads no images.
import { ImageOff } from "lucide-react";
import { memo, type ComponentProps } from "react";
import ReactMarkdown from "react-markdown";
import remarkGfm from "remark-gfm";
import { useHost } from "../base/host";
import { linkTarget } from "./links";

interface Props {
  source: string;
  /** The file that relative links start from. Without one they start from the workspace's root. */
  path?: string;
}

export default memo(function Markdown({ source, path = "" }: Props) {
  return (
    <ReactMarkdown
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
    </ReactMarkdown>
  );
});

function Link({ from, href = "", children }: ComponentProps<"a"> & { from: string }) {
  const { root, openFile } = useHost();
  // Agents name files by their absolute paths.
  const link = href.startsWith(`${root}/`) ? href.slice(root.length) : href;
  const target = linkTarget(from, link);
  if (!target) return <span>{children}</span>;
  return target.kind === "web" ? (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  ) : (
    <button role="link" title={target.path} onClick={() => openFile(target.path)}>
      {children}
    </button>
  );
}
