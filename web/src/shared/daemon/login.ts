// The page's token: traded for the one-time code in the link, and kept in this origin's storage.
import { Client, hasCode } from "@sidebench/client";
import { browserStorage } from "../lib/storage";

/** Holds the token if storage refused it, so that this page still works. */
let unstoredToken: string | null = null;

function token() {
  return unstoredToken ?? browserStorage.readText("token");
}

export const client = new Client({ url: location.origin, token });

/** The browser finishes this client's requests even if the page closes. They must be small. */
export const outlastingClient = new Client({
  url: location.origin,
  token,
  fetch: (url, init) => fetch(url, { ...init, keepalive: true }),
});

/** Uses the link's code, if it has one. Returns whether there is a token to try. */
export async function logIn(): Promise<boolean> {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code !== null) {
    try {
      const granted = await client.logIn(code);
      unstoredToken = browserStorage.write("token", granted) ? null : granted;
    } catch (error) {
      // A used code is harmless when an earlier token still works.
      if (!hasCode(error, "unauthenticated")) throw error;
    }
    history.replaceState(null, "", location.pathname + location.search);
  }
  return token() !== null;
}
