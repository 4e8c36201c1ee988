// A ref that scrolls its element into sight, such as the chosen row of a short list.

export function scrollIntoViewRef(element: HTMLElement | null): void {
  // A dialog has no layout until it opens, which is after its refs are set.
  if (element) queueMicrotask(() => element.scrollIntoView({ block: "nearest" }));
}
