// Saving a definition as a new version, and rolling it back to an earlier one.
import type { Client, DefinitionVersion } from "@sidebench/client";
import { dayAndTime } from "@sidebench/client/display/words";
import { addressLabel, currentText, type Address } from "../daemon/definition-address";
import { oneLine } from "../display/labels";
import type { Mutation, ReadBackResult } from "./mutate";
import { NothingToDo } from "./ui";

export interface Saving {
  address: Address;
  content: string;
  /** The version that the edit began from, or 0 for a new definition. */
  base: number;
}

export interface RollingBack {
  address: Address;
  /** The version that the row showed as the current one. */
  current: number;
  earlier: DefinitionVersion;
}

async function checkContent(
  client: Client,
  address: Address,
  content: string,
): Promise<ReadBackResult> {
  const now = await currentText(client, address);
  if (now?.content === content) {
    return { done: `The ${addressLabel(address)} is now at version ${now.version}` };
  }
  return { failed: now ? `version ${now.version} has another text` : "there is no such file" };
}

export const saveDefinition: Mutation<"definitions::save", Saving> = {
  operation: "definitions::save",
  title: () => "Save a new version",
  labels: ({ address, base }) => [addressLabel(address), base ? `from version ${base}` : "new"],
  async ask({ address, content, base }, prompt, client) {
    const { kind, name, root } = address;
    const now = await currentText(client, address);
    if (now?.content === content) throw new NothingToDo(`Version ${now.version} has this text.`);
    const { error } = await client.call("definitions::check", { kind, name, content });
    if (error !== null) throw new Error(`${error}. Your draft is kept`);

    const expected_version = now?.version ?? 0;
    if (expected_version !== base) {
      const news = now
        ? `Version ${now.version} was saved meanwhile. Your text would replace it, and it would stay in the history.`
        : "It was deleted meanwhile. Saving brings it back.";
      await prompt.confirm([news], [{ label: "Save Anyway", value: true }]);
    }
    const message = await prompt.type({ text: "Say what changed, if you like" });
    return { kind, name, root, content, expected_version, message: message || undefined };
  },
  readBack: ({ address, content }, _, client) => checkContent(client, address, content),
};

async function textOf(client: Client, { address, earlier: { version } }: RollingBack) {
  return (await client.call("definitions::get", { ...address, version })).content;
}

export const rollBack: Mutation<"definitions::rollback", RollingBack> = {
  operation: "definitions::rollback",
  title: ({ earlier }) => `Roll back to version ${earlier.version}`,
  labels: ({ address, current, earlier: { version, at, message } }) => [
    `${addressLabel(address)}, now at version ${current}`,
    `Version ${version}, ${dayAndTime(at)}${message ? `: ${oneLine(message)}` : ""}`,
  ],
  async ask(subject, prompt, client) {
    const { address, current, earlier } = subject;
    const { kind, name, root } = address;
    if ((await currentText(client, address))?.content === (await textOf(client, subject))) {
      throw new NothingToDo(
        `The ${kind} ${name} has the text of version ${earlier.version} already.`,
      );
    }
    const value = { kind, name, root, version: earlier.version, expected_version: current };
    return prompt.confirm(
      ["Its text is saved again, as a new version. No version is lost."],
      [{ label: "Roll Back", value }],
    );
  },
  readBack: async (subject, _, client) =>
    checkContent(client, subject.address, await textOf(client, subject)),
};
