// A prompt that is being written: its text, and what goes with it.
import type { Client } from "./client";
import { hasCode } from "./errors";
import type { Invocation, LineSelection, RequestOf } from "./wire";

export interface DraftImage {
  name: string;
  mediaType: string;
  /** Its bytes, in Base64. */
  data: string;
}

/** The values of an agent's options, by their ids. */
export type ChosenOptions = Record<string, string>;

export interface Draft {
  text: string;
  images: DraftImage[];
  selections: LineSelection[];
  options: ChosenOptions;
}

export const EMPTY_DRAFT: Draft = { text: "", images: [], selections: [], options: {} };

/** The daemon takes a prompt without words only if it has an image. */
export function canBeSent({ text, images }: Draft): boolean {
  return text.trim() !== "" || images.length > 0;
}

/** The fields that a draft gives to a launch or a resume. */
export function promptFields({ text, images, selections, options }: Draft) {
  return {
    prompt: text.trim(),
    images: images.map(({ name, data }) => ({ name, data })),
    selections,
    options,
  };
}

/** Options cannot change within a turn, so steering leaves them for the next prompt. */
export function partToSend(draft: Draft, steer: boolean): Draft {
  return steer ? { ...draft, options: {} } : draft;
}

function isSameImage(a: DraftImage, b: DraftImage): boolean {
  return a.data === b.data;
}

function isSamePlace(a: LineSelection, b: LineSelection): boolean {
  return a.path === b.path && a.start === b.start && a.end === b.end;
}

function without<Item>(items: Item[], gone: Item[], isSame: (a: Item, b: Item) => boolean) {
  return items.filter((item) => !gone.some((other) => isSame(item, other)));
}

/** Adds to a draft. Nothing that it holds is lost, and nothing is attached twice. */
export function withAdded(draft: Draft, added: Partial<Draft>): Draft {
  const { text, images, selections, options } = { ...EMPTY_DRAFT, ...added };
  return {
    text: [draft.text, text].filter(Boolean).join("\n\n"),
    images: [...without(draft.images, images, isSameImage), ...images],
    selections: [...without(draft.selections, selections, isSamePlace), ...selections],
    options: { ...options, ...draft.options },
  };
}

/** What stays of a draft once `sent` has gone: all that was added during the request. */
export function withoutSent(draft: Draft, sent: Draft): Draft {
  const options = Object.entries(draft.options).filter(([id, value]) => sent.options[id] !== value);
  return {
    text: draft.text.startsWith(sent.text) ? draft.text.slice(sent.text.length) : draft.text,
    images: without(draft.images, sent.images, isSameImage),
    selections: without(draft.selections, sent.selections, isSamePlace),
    options: Object.fromEntries(options),
  };
}

/** The paths that may complete an `@` in a prompt, best first. */
export async function findPaths(client: Client, root: string, query: string): Promise<string[]> {
  const request = { root, query, limit: 20, prefer_path: true };
  return (await client.call("editor::find", request)).matches.map(({ path }) => path);
}

export function textOfBase64(data: string): string {
  const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
  return new TextDecoder().decode(bytes);
}

/** An image or a selection in Base64. Null if it has been forgotten, or dropped with old history. */
export async function readAttachment(client: Client, run_id: string, attachment_id: string) {
  try {
    return (await client.call("runs::attachment", { run_id, attachment_id })).data;
  } catch (error) {
    if (hasCode(error, "not_found")) return null;
    throw error;
  }
}

/** Reads a stored prompt back. Its files need no reading, because its text mentions them. */
export async function draftOf(client: Client, runId: string, invocation: Invocation) {
  const { prompt, attachments = [], options = {} } = invocation;
  const draft: Draft = { text: prompt ?? "", images: [], selections: [], options };
  for (const attachment of attachments) {
    if (attachment.kind !== "image" && attachment.kind !== "selection") continue;
    const data = await readAttachment(client, runId, attachment.attachment_id);
    if (data === null) continue;
    if (attachment.kind === "image") {
      draft.images.push({ name: attachment.name, mediaType: attachment.media_type, data });
    } else {
      const { path, start, end } = attachment;
      draft.selections.push({ path, start, end, text: textOfBase64(data) });
    }
  }
  return draft;
}

/** The request that sends an unsent prompt again, with all that it had. */
export async function resendRequest(
  client: Client,
  runId: string,
  unsent: Invocation,
): Promise<RequestOf<"runs::resume">> {
  const fields = promptFields(await draftOf(client, runId, unsent));
  return { run_id: runId, ...fields, comments: unsent.comments, prompt_only: true };
}
