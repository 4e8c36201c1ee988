// Tells which editor product the extension runs in, since each has its own hand-over file.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod/mini";

export interface Product {
  /**
   * The daemon's name for the editor, as in `sidebench companion connect EDITOR`, if it has one.
   */
  editor?: string;
  /** The app id to report until a hand-over file gives one. */
  appId: string;
}

const BY_URI_SCHEME = new Map<string, Product>([
  ["vscode", { editor: "code", appId: "com.microsoft.VSCode" }],
  ["vscode-insiders", { editor: "code-insiders", appId: "com.microsoft.VSCodeInsiders" }],
  ["vscodium", { editor: "codium", appId: "com.vscodium" }],
  ["cursor", { editor: "cursor", appId: "com.todesktop.230313mzl4w4u92" }],
  ["windsurf", { editor: "windsurf", appId: "com.exafunction.windsurf" }],
]);
const CODE_SERVER: Product = { editor: "code-server", appId: "com.coder.code-server" };
const CodeServerManifest = z.object({ applicationName: z.literal("code-server") });

export async function findProduct(env: { uriScheme: string; appRoot: string }): Promise<Product> {
  const known = BY_URI_SCHEME.get(env.uriScheme);
  if (known) return known;
  if (await isCodeServer(env.appRoot)) return CODE_SERVER;
  return { appId: `editor.${env.uriScheme.replace(/[^a-z0-9.-]/gi, "-")}` };
}

/**
 * Reads the product manifest, because code-server shares its URI scheme, `code-oss`, with every
 * plain build.
 */
async function isCodeServer(appRoot: string): Promise<boolean> {
  try {
    const manifest: unknown = JSON.parse(await readFile(join(appRoot, "product.json"), "utf8"));
    return CodeServerManifest.safeParse(manifest).success;
  } catch {
    return false;
  }
}
