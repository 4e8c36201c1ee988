// Reads a hand-over file, and refuses one that cannot be trusted.
import { constants, type Stats } from "node:fs";
import { lstat, open } from "node:fs/promises";
import * as z from "zod/mini";

export const Port = z.int().check(z.gte(1), z.lte(65535));
/** A token is any string that is valid in an HTTP header. */
export const Token = z.string().check(z.regex(/^[!-~]{1,1024}$/));

const Versioned = z.object({ version: z.number() });
const HandOver = z.object({
  version: z.literal(1),
  editor: z.string(),
  app_id: z.string().check(z.regex(/^[a-z0-9][a-z0-9.-]{2,127}$/i)),
  expires_at: z.iso.datetime({ offset: true }),
  companion: z.object({ port: Port, token: Token }),
  client: z.object({ port: Port, token: Token, scopes: z.array(z.string()) }),
});
export type HandOver = z.infer<typeof HandOver>;

/** A refused hand-over file. The message quotes nothing from the file, so it is safe to show. */
export class Refusal extends Error {}

const LARGEST_FILE = 64 * 1024;

export async function readHandOver(path: string, editor: string): Promise<HandOver> {
  const content = parseJson(await readPrivateFile(path));
  const version = Versioned.safeParse(content).data?.version;
  if (version === undefined) throw new Refusal("it is malformed");
  if (version !== 1) throw new Refusal("it is for another version of this extension");
  const handOver = HandOver.safeParse(content).data;
  if (!handOver) throw new Refusal("it is malformed");
  if (handOver.editor !== editor) throw new Refusal("it is for another editor");
  if (Date.parse(handOver.expires_at) <= Date.now()) throw new Refusal("it has expired");
  return handOver;
}

async function readPrivateFile(path: string): Promise<string> {
  checkPrivate(await lstat(path));
  // The path may be replaced after `lstat`, so the opened file is checked again.
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    checkPrivate(await file.stat());
    return await file.readFile("utf8");
  } finally {
    await file.close();
  }
}

function checkPrivate(stats: Stats): void {
  if (stats.isSymbolicLink()) throw new Refusal("it is a symbolic link");
  if (!stats.isFile()) throw new Refusal("it is not a regular file");
  if (stats.uid !== process.getuid?.()) throw new Refusal("it belongs to another user");
  if (stats.mode & 0o077) throw new Refusal("other users can read or change it");
  if (stats.size > LARGEST_FILE) throw new Refusal("it is too large");
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message would quote the text, tokens and all.
    throw new Refusal("it is malformed");
  }
}
