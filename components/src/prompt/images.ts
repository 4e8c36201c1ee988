// Reads the images that are pasted, dropped or chosen for a prompt.
import type { DraftImage } from "@sidebench/client";
import { imageRefusal } from "@sidebench/client/display/attachments";

/** Text that is copied from a spreadsheet or a document comes with a picture of itself. */
export function pastedFiles({ types, files }: DataTransfer): File[] {
  return types.includes("text/plain") && types.includes("text/html") ? [] : [...files];
}

function base64Of(file: File): Promise<string | null> {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => {
      const url = reader.result;
      resolve(typeof url === "string" ? url.slice(url.indexOf(",") + 1) : null);
    };
    reader.readAsDataURL(file);
  });
}

/** Reads the files that fit a prompt with `held` images, and says why the others do not. */
export async function readImages(files: File[], held: number) {
  const images: DraftImage[] = [];
  const refusals: string[] = [];
  for (const file of files) {
    const refusal = imageRefusal(file, held + images.length);
    const data = refusal === null && (await base64Of(file));
    if (data) images.push({ name: file.name, mediaType: file.type, data });
    else refusals.push(refusal ?? `${file.name} could not be read.`);
  }
  return { images, refusals };
}
