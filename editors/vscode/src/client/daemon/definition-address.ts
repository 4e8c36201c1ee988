// Names one definition's file, and reads it from the daemon.
import { basename } from "node:path";
import { hasCode, type Client, type DefinitionText } from "@sidebench/client";
import { SOURCES, type DefinitionId } from "@sidebench/client/display/definitions";

/** `root` is set for a workspace's definition, and only for that. */
export type Address = DefinitionId & { root?: string };

export function addressIn(root: string | undefined, { kind, name, source }: DefinitionId): Address {
  return source === "workspace" ? { kind, name, source, root } : { kind, name, source };
}

export function addressLabel({ kind, name, source, root }: Address): string {
  return `${kind} ${name} (${root ? `${SOURCES[source]} ${basename(root)}` : SOURCES[source]})`;
}

/** Undefined if there is no such file. */
export async function currentText(
  client: Client,
  address: Address,
): Promise<DefinitionText | undefined> {
  try {
    return await client.call("definitions::get", address);
  } catch (error) {
    if (!hasCode(error, "not_found")) throw error;
    return undefined;
  }
}

export function addressKey({ kind, name, source, root }: Address): string {
  return JSON.stringify([source, kind, name, root]);
}
