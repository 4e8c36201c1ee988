// Opens a URL in a new browser tab.

/** The new tab gets no handle on this one, which holds the token. */
export function openLink(url: string): void {
  open(url, "_blank", "noopener,noreferrer");
}
