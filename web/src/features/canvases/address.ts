// What the page may do with the URL that a canvas gives.

/** The hosts in the page's `frame-src`. That cannot name an IPv6 address. */
const FRAMED_HOSTS = ["127.0.0.1", "localhost"];

export type Placement = "frame" | "window" | "nowhere";

/**
 * A frame runs scripts as its own origin, so on the page's it could read the token. The daemon
 * refuses its own ports, but does not know of one that is forwarded to it.
 */
export function placementOf(address: string, pageOrigin: string): Placement {
  if (!URL.canParse(address)) return "nowhere";
  const { protocol, origin, hostname } = new URL(address);
  if (!["http:", "https:"].includes(protocol) || origin === pageOrigin) return "nowhere";
  return FRAMED_HOSTS.includes(hostname) ? "frame" : "window";
}
