// Decides where a link in a Markdown file may lead.
import { resolveLink } from "../lib/paths";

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
