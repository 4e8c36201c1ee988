// How a prompt's attachments are named, and which of them the daemon would refuse.
import type { Attachment, Invocation, LineSelection } from "../index";
import { count } from "./words";

export const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MAX_IMAGES = 8;
const MAX_IMAGE_BYTES = 5 * 2 ** 20;
const MAX_SELECTION_BYTES = 256 * 2 ** 10;

export function linesLabel({ path, start, end }: Omit<LineSelection, "text">): string {
  return start === end ? `${path}:${start}` : `${path}:${start}-${end}`;
}

export function attachmentLabel(attachment: Attachment): string {
  if (attachment.kind === "image") return attachment.name;
  return attachment.kind === "selection" ? linesLabel(attachment) : attachment.path;
}

/** A prompt's text, or what it has in place of any. */
export function promptSummary({ prompt, comments = [], attachments = [] }: Invocation): string {
  if (prompt?.trim()) return prompt;
  if (attachments.length > 0) return attachments.map(attachmentLabel).join(", ");
  return comments.length > 0 ? count(comments.length, "review comment") : "No prompt";
}

/** Why a file cannot be added to a prompt that has `held` images. Null if it can. */
export function imageRefusal(file: { name: string; type: string; size: number }, held: number) {
  const { name, type, size } = file;
  if (!IMAGE_TYPES.includes(type)) return `${name} is not a PNG, JPEG, GIF or WebP.`;
  if (size > MAX_IMAGE_BYTES) return `${name} is over 5 MiB. Crop it, or scale it down.`;
  return held < MAX_IMAGES ? null : `A prompt can have ${MAX_IMAGES} images. ${name} was left out.`;
}

/** Why lines cannot be added to a prompt. Null if they can. */
export function selectionRefusal({ text }: LineSelection): string | null {
  if (new TextEncoder().encode(text).length <= MAX_SELECTION_BYTES) return null;
  return "The selection is over 256 KiB. Select less, or mention the file with @.";
}
