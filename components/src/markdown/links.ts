// Decides where a link in a Markdown file may lead.

export type LinkTarget = { kind: "web" } | { kind: "file"; path: string };

/** A web address, a file in the workspace, or null for a link that must stay inert. */
export function linkTarget(from: string, href: string): LinkTarget | null {
  if (/^(https?:\/\/|mailto:)/i.test(href)) return { kind: "web" };
  const link = href.replace(/[?#].*/s, "");
  if (link === "" || /^([^/]*:|\/\/)/.test(link)) return null;
  try {
    const path = resolveLink(from, decodeURIComponent(link));
    return path ? { kind: "file", path } : null;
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
