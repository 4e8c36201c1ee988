// Pastes or drops files on an element in a real browser.
import type { Locator } from "playwright-core";

/** Only a file whose name ends in `.png` has a type. */
export function handFiles(on: Locator, how: "paste" | "drop", files: Record<string, Buffer>) {
  const encoded = Object.entries(files).map(([name, bytes]) => [name, bytes.toString("base64")]);
  return on.evaluate(
    (element, { how, encoded }) => {
      const data = new DataTransfer();
      for (const [name, base64] of encoded) {
        const text = atob(base64);
        const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
        data.items.add(new File([bytes], name, { type: name.endsWith(".png") ? "image/png" : "" }));
      }
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      element.dispatchEvent(
        how === "paste" ? new ClipboardEvent(how, init) : new DragEvent(how, init),
      );
    },
    { how, encoded },
  );
}
