// Decides where a link in a Markdown file may lead.

export type LinkTarget =
  | { kind: "web" }
  | { kind: "file"; path: string; line?: number; section?: string }
  | { kind: "section"; name: string };

/** Matches the end of `a.py:40`, `a.py:40:5` and `a.py:40-45`. */
const LINE_SUFFIX = /:(\d+)(?:[:-]\d+)?$/;
/** Matches `L40`, `L40C5` and `L40-L45`. */
const LINE_FRAGMENT = /^L(\d+)(?:$|[C-])/;

/**
 * A web address, a file in the workspace, a section of `from` itself, or null for a link that must
 * stay inert.
 */
export function linkTarget(from: string, href: string): LinkTarget | null {
  if (/^(https?:\/\/|mailto:)/i.test(href)) return { kind: "web" };
  const [, address = "", fragment = ""] = /^([^?#]*)[^#]*#?(.*)$/s.exec(href) ?? [];
  const link = address.replace(LINE_SUFFIX, "");
  if (/^([^/]*:|\/\/)/.test(link)) return null;
  const line = (LINE_SUFFIX.exec(address) ?? LINE_FRAGMENT.exec(fragment))?.[1];
  try {
    const path = link === "" ? from : resolveLink(from, decodeURIComponent(link));
    if (!path) return null;
    if (line) return { kind: "file", path, line: Number(line) };
    if (!fragment) return { kind: "file", path };
    const section = decodeURIComponent(fragment);
    return path === from ? { kind: "section", name: section } : { kind: "file", path, section };
  } catch {
    return null;
  }
}

/** The path that a relative link in `file` names, or null if it leaves the workspace. */
function resolveLink(file: string, link: string): string | null {
  const segments = link.startsWith("/") ? [] : file.split("/").slice(0, -1);
  for (const segment of link.split("/")) {
    if (segment === "..") {
      if (segments.pop() === undefined) return null;
    } else if (segment !== "" && segment !== ".") {
      segments.push(segment);
    }
  }
  return segments.join("/");
}
