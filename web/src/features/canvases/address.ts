// What the page may do with the URL that a canvas gives.

/** The hosts in the page's `frame-src` policy, which cannot name an IPv6 address. */
const FRAMED_HOSTS = ["127.0.0.1", "localhost"];

export type Placement = "frame" | "window" | "nowhere";

/**
 * Decides where a canvas may be shown. One on the page's origin is refused, because it could read
 * the token. The daemon refuses its own ports, but cannot know of a forwarded one.
 */
export function placementOf(address: string, pageOrigin: string): Placement {
  if (!URL.canParse(address)) return "nowhere";
  const { protocol, origin, hostname } = new URL(address);
  if (!["http:", "https:"].includes(protocol) || origin === pageOrigin) return "nowhere";
  return FRAMED_HOSTS.includes(hostname) ? "frame" : "window";
}
