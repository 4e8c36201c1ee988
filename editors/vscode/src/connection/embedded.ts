// Reads what the daemon hands to an editor that it has started. None of it is stored.
import * as z from "zod/mini";
import type { EmbeddedCredential } from "./credential";
import { Port, Token } from "./hand-over-file";
import type { Product } from "./product";

const Path = z.string().check(z.startsWith("/"));
const Handed = z.intersection(
  z.object({ token: Token, root: Path, folder: Path }),
  z.union([z.object({ port: Port }), z.object({ socket: Path })]),
);

/** The credential that the daemon passed in. Undefined in any editor but the embedded one. */
export function embeddedCredential(
  { editor }: Product,
  handed = process.env.SIDEBENCH_EMBEDDED,
): EmbeddedCredential | undefined {
  // A desktop editor that is started in the embedded one's terminal inherits the variable.
  if (!handed || editor !== "code-server") return undefined;
  try {
    return { ...Handed.parse(JSON.parse(handed)), scopes: ["read"] };
  } catch {
    // The parser's own message would quote the token.
    throw new Error("SIDEBENCH_EMBEDDED is not as the daemon sets it.");
  }
}
